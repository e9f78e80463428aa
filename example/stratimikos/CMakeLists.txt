cmake_minimum_required(VERSION 3.25)
project(from-xml LANGUAGES C CXX)

if(NOT TARGET ESR::stratimikos)
  find_package(ESR REQUIRED)
endif()
add_executable(from-xml main.cpp)
target_link_libraries(from-xml PRIVATE ESR::stratimikos)
