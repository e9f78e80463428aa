# A program written against ESR 0.1.0. Never edit this folder: if it stops building or passing, the
# library has broken its users. What a later release adds gets a folder of its own.
cmake_minimum_required(VERSION 3.25)
project(released LANGUAGES C CXX)

if(NOT TARGET ESR::belos)
  find_package(ESR 0.1 REQUIRED COMPONENTS comm store nvram tpetra cg belos
               OPTIONAL_COMPONENTS stratimikos)
endif()

# These must build without Trilinos' headers.
add_library(released_without_trilinos OBJECT checkpoints.c checkpoints.cpp job.cpp)
target_link_libraries(released_without_trilinos PUBLIC ESR::comm ESR::store ESR::nvram)

add_executable(released main.cpp solver.cpp)
target_link_libraries(released PRIVATE released_without_trilinos ESR::tpetra ESR::cg ESR::belos)
if(TARGET ESR::stratimikos)
  target_link_libraries(released PRIVATE ESR::stratimikos)
  target_compile_definitions(released PRIVATE WITH_STRATIMIKOS)
endif()
# Its systems are small, and optimising Tpetra's templates takes long.
target_compile_options(released PRIVATE -O0)
set_target_properties(released PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
