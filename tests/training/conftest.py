import tempfile

import offline

ULTRALYTICS_HOME = tempfile.TemporaryDirectory()
offline.confine_ultralytics(ULTRALYTICS_HOME.name)
