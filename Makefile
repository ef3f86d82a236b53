# The front door. CMake does the building; each target installs what it lacks.
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
PREFIX ?= /usr/local
MAKEFLAGS += --no-print-directory

# $(call compile,NAME,CMAKE OPTIONS) builds into build/NAME.
compile = cmake -S . -B build/$(1) --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF $(2) \
	&& cmake --build build/$(1) -j $(JOBS)
# $(call check,NAME) runs the tests of the library, the command and the Python package on that build.
check = (cd build/$(1) && ctest --output-on-failure -j $(JOBS)) \
	&& DETREC_BUILD=build/$(1) .venv/test/bin/pytest tests/cli $(IGNORE_$(1)) \
	&& DETREC_BUILD=build/$(1) $(PRELOAD_$(1)) .venv/test/bin/python -m pytest --capture=sys tests/python $(IGNORE_$(1))
check_remote = DETREC_BUILD=build/$(1) scripts/loopback-only.sh env $(PRELOAD_$(1)) \
	.venv/remote/bin/python -m pytest --capture=sys tests/remote --ignore tests/remote/test_seaweedfs.py
# TSan is slow, so it goes without the real data and these tests of parsers. ASan has both.
IGNORE_tsan = $(patsubst %,--ignore-glob='*/test_%.py',layouts shapes keep bad_shapes box_csv cvat limits csv_tables csv_strict readings)
# Python itself is not built with a sanitizer, so it is given the runtime. It keeps memory at exit on purpose.
PRELOAD_asan = LD_PRELOAD=$$($(CC) -print-file-name=libasan.so) ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1
PRELOAD_tsan = LD_PRELOAD=$$($(CC) -print-file-name=libtsan.so) OPENBLAS_NUM_THREADS=1 \
	TSAN_OPTIONS=halt_on_error=1:die_after_fork=0:allocator_may_return_null=1
WITH_PYTHON = -DDETREC_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/.venv/test/bin/python
WITH_TESTS = -DDETREC_TESTS=ON $(WITH_PYTHON)

.PHONY: all python wheel demo test test-tools interface sanitize fuzz interop ray remote-tools remote browser lint format bench install clean

all:
	@scripts/deps.sh build
	@$(call compile,release,$(CMAKE_OPTIONS))

demo: all
	rm -rf build/demo
	build/release/detrec sample build/demo/streets --frames 200
	build/release/detrec build build/demo/streets -o build/demo/out --preset detlec \
		--set 'datasets.kitti.splits={train: {frames: ":80%"}, val: {frames: "80%:"}}'
	build/release/detrec info build/demo/out/kitti_train

test-tools:
	@scripts/deps.sh test
	@scripts/venv.sh test

# Leaves the package in build/release/python, which works as a PYTHONPATH.
python: test-tools
	@$(call compile,release,$(WITH_PYTHON) $(CMAKE_OPTIONS))

# Leaves a wheel in dist/, with the libraries that it needs inside.
wheel: test-tools
	@scripts/venv.sh wheel
	scripts/wheel.sh

test: test-tools
	@$(call compile,release,$(WITH_TESTS) $(CMAKE_OPTIONS))
	$(call check,release)

# Records new public names in tests/fixtures/interface.txt.
interface: python
	.venv/test/bin/python tests/interface.py

sanitize: test-tools remote-tools
	@$(call compile,asan,$(WITH_TESTS) -DCMAKE_BUILD_TYPE=RelWithDebInfo '-DDETREC_SANITIZE=address;undefined;float-cast-overflow')
	$(call check,asan)
	$(call check_remote,asan)
	@$(call compile,tsan,$(WITH_TESTS) -DCMAKE_BUILD_TYPE=RelWithDebInfo -DDETREC_SANITIZE=thread)
	unset DETREC_TEST_DATA && $(call check,tsan)
	$(call check_remote,tsan)

fuzz: test-tools
	@scripts/deps.sh fuzz
	scripts/fuzz.sh

interop: python
	@scripts/deps.sh interop
	@scripts/venv.sh interop
	.venv/interop/bin/pytest tests/interop
	@scripts/venv.sh training
	.venv/training/bin/pytest tests/training

ray: python
	@scripts/deps.sh namespace
	@scripts/venv.sh ray
	scripts/loopback-only.sh .venv/ray/bin/pytest tests/cluster

remote-tools:
	@scripts/deps.sh namespace
	@scripts/venv.sh remote

remote: python remote-tools
	@scripts/seaweedfs.sh
	scripts/loopback-only.sh .venv/remote/bin/pytest tests/remote

browser: all test-tools
	@scripts/deps.sh browser
	.venv/test/bin/pytest tests/browser

lint format: test-tools
	@scripts/venv.sh lint
	scripts/$@.sh

bench: python
	@scripts/deps.sh bench
	@scripts/venv.sh bench
	@scripts/venv.sh converters
	@cmake --build build/release --target bench_limits
	.venv/bench/bin/python bench/run.py $(BENCH)

install: all
	cmake --install build/release --prefix $(PREFIX)

clean:
	rm -rf build .venv
