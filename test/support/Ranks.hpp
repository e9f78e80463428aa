#pragma once

#include <gmock/gmock.h>

#include <csignal>

#include "comm/Mpi.hpp"

namespace ESR::Test {

inline int worldRank() {
  return rankIn(MPI_COMM_WORLD);
}

inline int worldSize() {
  return sizeOf(MPI_COMM_WORLD);
}

inline void dieIf(bool condition) {
  if (condition) std::raise(SIGKILL);
}

// For a test that ends with its communicator revoked.
inline SharedComm duplicateWorld() {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  return ownComm(comm);
}

// Calls `call` once only, which GoogleMock's own matcher does not promise to a collective call.
template <class Exception, class Call>
testing::AssertionResult throwsWith(const std::string& text, const Call& call) {
  try {
    call();
  } catch (const Exception& error) {
    if (std::string(error.what()).find(text) != std::string::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the message is: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace ESR::Test
