add_executable(read_records read_records.c)
target_link_libraries(read_records PRIVATE detrec)
