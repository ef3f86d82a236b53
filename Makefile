# The front door. CMake does the building; each target installs what it lacks.
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
PREFIX ?= /usr/local
MAKEFLAGS += --no-print-directory

# $(call compile,NAME,CMAKE OPTIONS) builds into build/NAME.
compile = cmake -S . -B build/$(1) --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF $(2) \
	&& cmake --build build/$(1) -j $(JOBS)
# $(call check,NAME) runs the unit tests and the command's tests on that build.
check = (cd build/$(1) && ctest --output-on-failure -j $(JOBS)) \
	&& DETREC_BUILD=build/$(1) .venv/test/bin/pytest tests/cli

.PHONY: all demo test test-tools sanitize interop lint format bench install clean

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

test: test-tools
	@$(call compile,release,-DDETREC_TESTS=ON $(CMAKE_OPTIONS))
	$(call check,release)

sanitize: test-tools
	@$(call compile,asan,-DDETREC_TESTS=ON -DCMAKE_BUILD_TYPE=RelWithDebInfo '-DDETREC_SANITIZE=address;undefined;float-cast-overflow')
	$(call check,asan)
	@$(call compile,tsan,-DDETREC_TESTS=ON -DCMAKE_BUILD_TYPE=RelWithDebInfo -DDETREC_SANITIZE=thread)
	$(call check,tsan)

interop: all test-tools
	@scripts/venv.sh interop
	.venv/interop/bin/pytest tests/interop

lint format: test-tools
	@scripts/venv.sh lint
	scripts/$@.sh

bench: all test-tools
	@scripts/deps.sh bench
	@scripts/venv.sh interop
	.venv/interop/bin/python bench/build_kitti.py

install: all
	cmake --install build/release --prefix $(PREFIX)

clean:
	rm -rf build .venv
