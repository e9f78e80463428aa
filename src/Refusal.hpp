// Errors that every rank of a job finds alike, and that one of them reports.
#pragma once

#include <string>

namespace ESR {

// For a program that has not started MPI. Returns the exit status for bad input.
int refuse(const std::string& message);

}  // namespace ESR
