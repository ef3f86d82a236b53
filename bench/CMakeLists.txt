add_executable(bench_limits EXCLUDE_FROM_ALL limits.c)
target_include_directories(bench_limits PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bench_limits PRIVATE detrec_static ${DETREC_LIBRARIES})
