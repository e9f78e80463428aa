// What an MPI_File call reports when the cache fails it.
#pragma once

#include <mpi.h>

#include <functional>
#include <stdexcept>
#include <string>

namespace ESR::Cache {

class CacheError : public std::runtime_error {
 public:
  // The text is empty where the class says all.
  explicit CacheError(int errorClass, const std::string& text = "")
      : std::runtime_error(text), errorClass(errorClass) {}

  int errorClass;
  bool isPrintedHere = true;  // one rank speaks for all that have the same error
};

CacheError asCacheError(const std::exception& error, const std::string& context = "");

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
