cmake_minimum_required(VERSION 3.25)
project(history LANGUAGES C CXX)

if(NOT TARGET ESR::mpiio)
  find_package(ESR REQUIRED)
endif()
add_executable(history main.c)
target_link_libraries(history PRIVATE ESR::mpiio)
