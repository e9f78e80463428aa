cmake_minimum_required(VERSION 3.25)
project(montecarlo LANGUAGES C CXX)

if(NOT TARGET ESR::nvram)
  find_package(ESR REQUIRED)
endif()
add_executable(montecarlo main.cpp)
target_link_libraries(montecarlo PRIVATE ESR::nvram)
