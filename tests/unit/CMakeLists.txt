pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(test_support STATIC support.c)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_compile_options(test_support PUBLIC -Wno-shadow) # The tests share one `err`, named like the parameters.
target_link_libraries(test_support PUBLIC detrec_static PkgConfig::CMOCKA ${DETREC_LIBRARIES})

file(GLOB test_sources CONFIGURE_DEPENDS test_*.c)
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

add_library(fail_nth MODULE ../cli/fail_nth.c)
