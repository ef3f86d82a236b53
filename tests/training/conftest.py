import os
import tempfile

import offline

# CI runs the sanitizers beside these tests, and threads that spin while they wait would take their core.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

ULTRALYTICS_HOME = tempfile.TemporaryDirectory()
offline.confine_ultralytics(ULTRALYTICS_HOME.name)
