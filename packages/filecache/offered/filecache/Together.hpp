// Steps that end alike on all ranks.
#pragma once

#include <functional>

#include "filecache/CacheError.hpp"

namespace ESR::Cache {

// Runs a step on each rank, waits for all, and throws the first error on all of them. The step must
// not throw between two collective calls. MPI_COMM_NULL stands for one process, here and in all of
// this package.
void together(MPI_Comm comm, const std::function<void()>& step = [] {});

bool leads(MPI_Comm comm);

// For an error that is to be thrown after some clearing up.
template <class Step>
std::exception_ptr errorOf(const Step& step) try {
  step();
  return nullptr;
} catch (const CacheError&) {
  return std::current_exception();
}

}  // namespace ESR::Cache
