#pragma once

#include <stdexcept>

namespace ESR {

/// The base of ESR's errors. A collective call throws the same one on every rank.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A parameter, an object or a file cannot be used. Nothing was changed.
class InvalidInput : public Error {
 public:
  using Error::Error;
};

/// More was lost than the copies cover. The text names the setting that would have kept it.
class UnrecoverableFailure : public Error {
 public:
  using Error::Error;
};

/// A rank has died. Job::run() catches this and recovers, so let it pass.
class ProcessFailure : public std::runtime_error {
 public:
  ProcessFailure() : std::runtime_error("ESR: a rank of the communicator has failed") {}
};

}  // namespace ESR
