cmake_minimum_required(VERSION 3.25)
project(heat LANGUAGES C CXX)

if(NOT TARGET ESR::belos)
  find_package(ESR REQUIRED)
endif()
add_executable(heat main.cpp)
target_link_libraries(heat PRIVATE ESR::belos)
