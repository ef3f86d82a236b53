find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB native_sources CONFIGURE_DEPENDS native/*.c)
add_library(detrec_native MODULE ${native_sources})
target_compile_definitions(detrec_native PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(detrec_native PRIVATE detrec_static Python::Module)
# The library inside stays private, so that it cannot clash with another copy in the process.
target_link_options(detrec_native PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(detrec_native PROPERTIES OUTPUT_NAME _native PREFIX "" SUFFIX .abi3.so
                                               LIBRARY_OUTPUT_DIRECTORY detrec)

if(SKBUILD)
  install(TARGETS detrec_native LIBRARY DESTINATION detrec)
  if(TARGET detrec_command)
    install(TARGETS detrec_command RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
  endif()
else()
  # With links to the sources beside the extension, this folder of the build works as a PYTHONPATH.
  file(GLOB package_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} detrec/*.py)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/detrec)
  foreach(name ${package_files})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${CMAKE_CURRENT_BINARY_DIR}/${name} SYMBOLIC)
  endforeach()
endif()
