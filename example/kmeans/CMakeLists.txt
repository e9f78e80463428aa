cmake_minimum_required(VERSION 3.25)
project(kmeans LANGUAGES C CXX)

if(NOT TARGET ESR::store)
  find_package(ESR REQUIRED)
endif()
add_executable(kmeans main.cpp)
target_link_libraries(kmeans PRIVATE ESR::store)
