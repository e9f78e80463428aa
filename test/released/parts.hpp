// Written against ESR 0.1.0. Never edit this file.
#pragma once

#include <string>

#include "check.h"

template <class Exception, class Call>
bool throws(const Call& call) {
  try {
    call();
  } catch (const Exception&) {
    return true;
  }
  return false;
}

// On 4 ranks.
void useJobAndStore();
void useCheckpoints(const std::string& directory, bool plain);
void useSolver(const std::string& directory, bool plain);

// On 5 ranks, with ULFM.
void surviveWithJob();
void surviveWithSolver();
void surviveWithContext();

// Written on 3 ranks, and read on any number.
void writeCheckpoints(const std::string& directory, bool plain);
void readCheckpoints(const std::string& directory, bool plain);
void writeContext(const std::string& directory, bool plain);
void readContext(const std::string& directory, bool plain);

void startTpetra();
void stopTpetra();
