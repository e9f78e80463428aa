cmake_minimum_required(VERSION 3.25)
project(minimal LANGUAGES C CXX)

if(NOT TARGET ESR::belos)
  find_package(ESR REQUIRED)
endif()
add_executable(minimal main.cpp)
target_link_libraries(minimal PRIVATE ESR::belos)
