cmake_minimum_required(VERSION 3.25)
project(fe LANGUAGES C CXX)

if(NOT TARGET ESR::belos)
  find_package(ESR REQUIRED)
endif()
add_library(fe-model STATIC Mesh.cpp Model.cpp Setup.cpp)
target_link_libraries(fe-model PUBLIC ESR_Trilinos ESR_MueLu)
target_compile_features(fe-model PUBLIC cxx_std_17)

add_executable(fe-stock stock.cpp)
target_link_libraries(fe-stock PRIVATE fe-model)
add_executable(fe resilient.cpp)
target_link_libraries(fe PRIVATE fe-model ESR::belos)
