#include "MatrixMarket.hpp"

#include <algorithm>
#include <cctype>
#include <climits>

namespace ESR {

MatrixMarketReader::MatrixMarketReader(const std::string& path) : lines_(path) {
  readBanner();
  readSizes();
}

void MatrixMarketReader::readBanner() {
  do {
    if (!lines_.next()) fail("the file is empty");
  } while (lines_.fields().empty());
  std::vector<std::string> words(lines_.fields().begin(), lines_.fields().end());
  for (std::string& word : words) {
    std::transform(word.begin(), word.end(), word.begin(),
                   [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
  }
  const bool banner = words.size() == 5 && words[1] == "matrix" &&
                      (words[0] == "%%matrixmarket" || words[0] == "%matrixmarket") &&
                      (words[2] == "coordinate" || words[2] == "array");
  if (!banner) fail("expected a banner such as '%%MatrixMarket matrix coordinate real symmetric'");
  if (words[3] == "pattern") fail("a pattern matrix has no values to solve with");
  if (words[3] == "complex") fail("complex matrices are not supported");
  if (words[3] != "real" && words[3] != "integer" && words[3] != "double") {
    fail("the values must be real or integer");
  }
  if (words[4] != "general" && words[4] != "symmetric") {
    fail("the matrix must be general or symmetric");
  }
  coordinate_ = words[2] == "coordinate";
  symmetric_ = words[4] == "symmetric";
}

void MatrixMarketReader::readSizes() {
  if (!nextDataLine()) fail("the file ends before the sizes");
  expectFields(coordinate_ ? 3 : 2, coordinate_ ? "rows, columns and entries" : "rows and columns");
  const long long most = coordinate_ ? LLONG_MAX : INT_MAX;
  rows_ = lines_.integer(0, "the number of rows", 1, most);
  columns_ = lines_.integer(1, "the number of columns", 1, most);
  if (symmetric_ && rows_ != columns_) fail("a symmetric matrix must be square");
  if (coordinate_) {
    entries_ = lines_.integer(2, "the number of entries", 0, LLONG_MAX);
  } else {
    entries_ = symmetric_ ? rows_ * (rows_ + 1) / 2 : rows_ * columns_;
  }
}

void MatrixMarketReader::forEachEntry(
    const std::function<void(long long row, long long column, double value)>& visit) {
  long long row = -1;
  long long column = 0;
  int triangle = 0;  // the side of the diagonal that a symmetric file stores
  for (long long read = 0; read < entries_; ++read) {
    if (!nextDataLine()) {
      fail("the file ends after " + std::to_string(read) + " of " + std::to_string(entries_) +
           " entries");
    }
    expectFields(coordinate_ ? 3 : 1, coordinate_ ? "a row, a column and a value" : "one value");
    if (coordinate_) {
      row = lines_.integer(0, "the row", 1, rows_) - 1;
      column = lines_.integer(1, "the column", 1, columns_) - 1;
    } else if (++row == rows_) {
      ++column;
      row = symmetric_ ? column : 0;
    }
    const double value = lines_.real(coordinate_ ? 2 : 0);
    visit(row, column, value);
    if (!symmetric_ || row == column) continue;
    const int side = row > column ? 1 : -1;
    if (side == -triangle)
      fail("a symmetric file stores one triangle, but this has entries in both");
    triangle = side;
    visit(column, row, value);  // NOLINT(readability-suspicious-call-argument): the mirror image
  }
  if (nextDataLine()) fail("the file has more than its " + std::to_string(entries_) + " entries");
}

bool MatrixMarketReader::nextDataLine() {
  while (lines_.next()) {
    if (!lines_.fields().empty() && lines_.fields().front().front() != '%') return true;
  }
  return false;
}

void MatrixMarketReader::expectFields(std::size_t count, const char* what) const {
  if (lines_.fields().size() != count) fail(std::string("expected ") + what);
}

}  // namespace ESR
