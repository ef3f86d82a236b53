"""Makes `import detrec` find the build under test, here and in child processes."""

import os
import signal
import sys
from pathlib import Path

package = Path(__file__).parent.parent / os.environ.get("DETREC_BUILD", "build/release") / "python"
sys.path.insert(0, str(package))
os.environ["PYTHONPATH"] = str(package)

# A shell starts its background jobs with Ctrl-C ignored, which the tests of Ctrl-C would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
