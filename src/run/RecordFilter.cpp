#include "RecordFilter.hpp"

#include <sstream>

namespace ESR::Run {

std::string RecordFilter::feed(std::string_view piece, std::vector<Record>& records) {
  std::string text;
  for (const char letter : piece) {
    if (held_.size() < prefix_.size() && letter != prefix_[held_.size()]) {
      text += held_;
      held_.clear();
    }
    (held_.empty() && letter != prefix_.front() ? text : held_) += letter;
    if (held_.empty() || letter != '\n') continue;

    std::istringstream fields(held_.substr(prefix_.size()));
    char kind = 0;
    Record record{};
    if (fields >> kind >> record.rank >> record.value) {
      record.kind = static_cast<Evidence::Kind>(kind);
      fields >> record.word;
      records.push_back(record);
    }
    held_.clear();
  }
  return text;
}

}  // namespace ESR::Run
