#ifndef PCIWHO_CLI_CLI_H
#define PCIWHO_CLI_CLI_H

/* Runs the ARGUMENTS that follow the program's name, and returns the exit status. */
int cli_main(int count, char *const *arguments);

#endif
