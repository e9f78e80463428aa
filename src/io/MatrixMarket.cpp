#include "MatrixMarket.hpp"

#include <algorithm>
#include <cctype>
#include <climits>
#include <regex>

#include "ESR_Errors.hpp"

namespace ESR {
namespace {

// Null if it is none of those that people take for Matrix Market.
const char* otherFormat(std::string_view bytes) {
  using namespace std::string_view_literals;
  const auto startsWith = [&](std::string_view magic) { return bytes.rfind(magic, 0) == 0; };
  if (bytes.substr(0, 16).find('%') != std::string_view::npos) return nullptr;
  for (const std::string_view wide : {""sv, "\0\0\0\0"sv}) {
    if (startsWith(std::string(wide).append("\0\x12\x7b"sv))) return "PETSc's binary format";
  }
  if (startsWith("MATLAB ")) return "MATLAB's MAT format";
  if (startsWith("\x89HDF")) return "HDF5";
  if (startsWith("\x93NUMPY")) return "NumPy's format";
  const std::regex thirdLine(R"(^(?:[^\n]*\n){2}[RCPIQ][SUHZR][AE] +\d)", std::regex::icase);
  return std::regex_search(std::string(bytes.substr(0, 256)), thirdLine)
             ? "Harwell-Boeing or Rutherford-Boeing format"
             : nullptr;
}

}  // namespace

MatrixMarketReader::MatrixMarketReader(const std::string& path, Member member)
    : lines_(path, member) {
  if (const char* format = otherFormat(lines_.ahead()))
    throw InvalidInput(path + ": this is " + format + ". Convert it to Matrix Market");
  readBanner();
  if (!nextDataLine()) fail("the file ends before the sizes");
  vector_ ? readLength() : readSizes();
  const std::string place = !coordinate_ ? "" : vector_ ? "a row" : "a row, a column";
  fieldsOfEntry_ = complex_
                       ? place + (coordinate_ ? ", " : "") + "a real part and an imaginary part"
                       : place + (coordinate_ ? " and a value" : "one value");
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
  const bool banner = words.size() == 5 && (words[1] == "matrix" || words[1] == "vector") &&
                      (words[0] == "%%matrixmarket" || words[0] == "%matrixmarket") &&
                      (words[2] == "coordinate" || words[2] == "array");
  if (!banner) fail("expected a banner such as '%%MatrixMarket matrix coordinate real symmetric'");
  if (words[3] == "pattern") fail("a pattern matrix has no values to solve with");
  complex_ = words[3] == "complex";
  if (!complex_ && words[3] != "real" && words[3] != "integer" && words[3] != "double" &&
      words[3] != "unsigned-integer") {
    fail("the values must be real, integer or complex");
  }
  coordinate_ = words[2] == "coordinate";
  vector_ = words[1] == "vector";
  hermitian_ = words[4] == "hermitian";
  symmetric_ = hermitian_ || words[4] == "symmetric";
  if (vector_ && words[4] != "general") fail("a vector must be general");
  if (!symmetric_ && words[4] != "general") fail("the matrix must be general or symmetric");
}

// With no number of entries all must be there, or a file that was cut short would pass.
void MatrixMarketReader::readLength() {
  const bool counted = coordinate_ && lines_.fields().size() == 2;
  if (!counted) expectFields(1, "the vector's length");
  rows_ = lines_.integer(0, "the length", 1, LLONG_MAX);
  columns_ = 1;
  entries_ = counted ? lines_.integer(1, "the number of entries", 0, LLONG_MAX) : rows_;
}

void MatrixMarketReader::readSizes() {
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

void MatrixMarketReader::forEachEntry(const Visit& visit) {
  for (long long read = 0; read < entries_; ++read) {
    if (visitNext(visit)) continue;
    fail("the file ends after " + std::to_string(read) + " of " + std::to_string(entries_) +
         " entries");
  }
  if (nextDataLine()) fail("the file has more than its " + std::to_string(entries_) + " entries");
}

bool MatrixMarketReader::visitNext(const Visit& visit) {
  if (!nextDataLine()) return false;
  const std::size_t parts = complex_ ? 2 : 1;
  expectFields((!coordinate_ ? 0 : vector_ ? 1 : 2) + parts, fieldsOfEntry_.c_str());
  if (coordinate_) {
    row_ = lines_.integer(0, "the row", 1, rows_) - 1;
    if (!vector_) column_ = lines_.integer(1, "the column", 1, columns_) - 1;
  } else if (++row_ == rows_) {
    ++column_;
    row_ = symmetric_ ? column_ : 0;
  }
  const double value = lines_.real(lines_.fields().size() - parts);
  if (complex_) imaginaryPart_ = lines_.real(lines_.fields().size() - 1);
  above_ = row_ < column_;
  visit(row_, column_, value);
  if (!symmetric_ || row_ == column_) return true;
  if (hermitian_) imaginaryPart_ = -imaginaryPart_;
  visit(column_, row_, value);  // NOLINT(readability-suspicious-call-argument): the mirror image
  return true;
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
