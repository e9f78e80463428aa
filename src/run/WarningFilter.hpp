// Drops what Open MPI prints whenever a job with fault tolerance opens a file: that MPI-IO has not
// been tested after a failure. It has no setting for that, and a user can do nothing about it.
#pragma once

#include <string>
#include <string_view>

namespace ESR::Run {

class WarningFilter {
 public:
  // Takes the text in pieces of any size, and returns what is to be shown.
  std::string feed(std::string_view piece);
  // What was held back in case it began the warning.
  std::string takeRest();

 private:
  std::string held_;
  bool expectsZero_ = false;
};

}  // namespace ESR::Run
