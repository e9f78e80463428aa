// Separates the library's records from the rest of the job's standard error.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "comm/EvidenceFormat.hpp"

namespace ESR::Run {

struct Record {
  Evidence::Kind kind;
  int rank;
  int value;
  std::string word = {};
};

class RecordFilter {
 public:
  explicit RecordFilter(const std::string& token) : prefix_(Evidence::mark + token + ' ') {}

  // Takes the stream in pieces of any size. Appends the records, and returns the other text.
  std::string feed(std::string_view piece, std::vector<Record>& records);
  // What was held back in case it began a record.
  std::string rest() const { return held_; }

 private:
  std::string prefix_;
  std::string held_;
};

}  // namespace ESR::Run
