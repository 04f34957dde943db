"""`make setup`, against stand-ins for apt-get and pkg-config, so that nothing is installed."""

import shutil

from installed import InstallTest
from support.folder import Folder
from support.harness import CHECKOUT, ENVIRONMENT, run


class Setup(InstallTest):
    def setUp(self):
        """A machine that has no libpci or json-c until apt-get has been asked for them."""
        self.tools = Folder(self.temp_dir())
        self.log = self.tools / "apt.log"
        self.env = {"PATH": f"{self.tools}:{ENVIRONMENT['PATH']}"}
        self.tools.write("sudo", '#!/bin/sh\nexec "$@"\n', 0o755)
        self.tools.write("apt-get", f'#!/bin/sh\necho "$*" >>{self.log}\n', 0o755)
        self.tools.write("pkg-config", f"""#!/bin/sh
            case "$*" in *libpci* | *json-c*) grep -qs install {self.log} || exit 1 ;; esac
            exec {shutil.which("pkg-config")} "$@"
        """, 0o755)

    def test_only_what_is_missing_is_installed_and_only_once(self):
        self.make("setup", env=self.env)
        self.make("setup", env=self.env)
        self.assertEqual(self.log.read_text().splitlines(), [
            "update -qq", "install -y -qq --no-install-recommends libpci-dev libjson-c-dev"])

    def test_a_parallel_make_builds_with_what_setup_installed(self):
        result = self.make("-j8", "setup", "run", "ARGS=--version", "CFLAGS=-O0",
                           f"BUILD={self.temp_dir()}", env=self.env)
        self.assertIn("setup: installing", result.lines[0])
        self.assertIn(self.pciwho("--version").stdout, result.stdout)

    def test_another_system_is_told_the_names(self):
        result = run(["/bin/sh", CHECKOUT / "src/share/packaging/setup.sh"],
                     env={"PATH": self.temp_dir()})
        self.assertEqual(result.status, 1)
        self.assertRegex(result.stderr, "equivalents .* gcc .*libpci-dev .*python3")
