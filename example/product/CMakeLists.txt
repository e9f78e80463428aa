cmake_minimum_required(VERSION 3.25)
project(product LANGUAGES C CXX)

if(NOT TARGET ESR::dense)
  find_package(ESR REQUIRED)
endif()
add_executable(product main.cpp)
target_link_libraries(product PRIVATE ESR::dense)
