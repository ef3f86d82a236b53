cmake_minimum_required(VERSION 3.18)
project(detrec VERSION 0.3.0 LANGUAGES C DESCRIPTION "The data layer for training object detectors")

option(DETREC_TESTS "Build the unit tests" OFF)
option(DETREC_PYTHON "Build the Python extension" OFF)
option(DETREC_FUZZ "Build the fuzzers, which need clang" OFF)
option(DETREC_WERROR "Treat warnings as errors" OFF)
set(DETREC_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address;undefined")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
# A fused multiply-add rounds once, which would make the output depend on the CPU.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wformat=2 -Wno-missing-field-initializers)
if(DETREC_WERROR)
  add_compile_options(-Werror)
endif()
foreach(sanitizer ${DETREC_SANITIZE})
  add_compile_options(-fsanitize=${sanitizer} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${sanitizer})
endforeach()

include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
set(DETREC_PACKAGES libisal libjpeg libpng yaml-0.1 yajl libxxhash libwebp libtiff-4>=4.5 expat libzip)
pkg_check_modules(DETREC_DEPS REQUIRED IMPORTED_TARGET ${DETREC_PACKAGES})
# Only its headers: it is loaded when a URL is first read.
pkg_check_modules(DETREC_CURL REQUIRED libcurl>=7.84)
set(DETREC_LIBRARIES PkgConfig::DETREC_DEPS Threads::Threads m ${CMAKE_DL_LIBS})

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
add_library(detrec_objects OBJECT ${library_sources})
target_include_directories(detrec_objects PRIVATE include src ${DETREC_CURL_INCLUDE_DIRS})
target_link_libraries(detrec_objects PRIVATE ${DETREC_LIBRARIES})
foreach(codec libisal libjpeg libpng libwebp libtiff-4)
  list(APPEND codec_versions "${codec} ${DETREC_DEPS_${codec}_VERSION}")
endforeach()
list(JOIN codec_versions ", " codec_versions)
# Tasks carry structs as they lie in memory, so the files that lay out tasks and receipts are part of a build's identity.
set(layout_hashes "")
foreach(name frame/box.h source/source.h source/spool.h convert/receipt.c convert/cluster/serialize.c convert/cluster/task.c)
  file(SHA256 ${PROJECT_SOURCE_DIR}/src/${name} hash)
  string(APPEND layout_hashes ${hash})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/${name})
endforeach()
string(SHA256 layout_hash ${layout_hashes})
string(SUBSTRING ${layout_hash} 0 8 layout_hash)
math(EXPR pointer_bits "8 * ${CMAKE_SIZEOF_VOID_P}")
set(platform "${CMAKE_SYSTEM_PROCESSOR} ${pointer_bits}-bit, layout ${layout_hash}")
set_property(SOURCE src/base/version.c PROPERTY COMPILE_DEFINITIONS DR_VERSION="${PROJECT_VERSION}"
                                                                    DR_PLATFORM="${platform}"
                                                                    DR_CODEC_VERSIONS="${codec_versions}")

add_library(detrec SHARED $<TARGET_OBJECTS:detrec_objects>)
add_library(detrec_static STATIC $<TARGET_OBJECTS:detrec_objects>)
set_target_properties(detrec PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(detrec_static PROPERTIES OUTPUT_NAME detrec)
foreach(library detrec detrec_static)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE ${DETREC_LIBRARIES})
endforeach()

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(detrec_command ${command_sources})
set_target_properties(detrec_command PROPERTIES OUTPUT_NAME detrec)
target_link_libraries(detrec_command PRIVATE detrec_static)

include(cmake/Install.cmake)

if(DETREC_PYTHON)
  add_subdirectory(python)
endif()

if(DETREC_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(examples)
endif()

add_subdirectory(bench)

if(DETREC_FUZZ)
  add_subdirectory(fuzz)
endif()
