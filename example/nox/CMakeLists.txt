cmake_minimum_required(VERSION 3.25)
project(bratu LANGUAGES C CXX)

if(NOT TARGET ESR::stratimikos)
  find_package(ESR REQUIRED)
endif()
esr_import_trilinos(bratu_trilinos NOX MueLu)
add_executable(bratu main.cpp)
target_link_libraries(bratu PRIVATE ESR::stratimikos bratu_trilinos)
