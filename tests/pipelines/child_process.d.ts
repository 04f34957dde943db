// The part of Node that cn-agent.js uses, so that checking its types needs only tsc.
declare module 'child_process' {
    function execFile(
        file: string,
        args: string[],
        options: { env: object; timeout: number; killSignal: string; maxBuffer: number },
        done: (error: (Error & { killed?: boolean }) | null, stdout: string, stderr: string) => void
    ): void;
}
