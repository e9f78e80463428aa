// Reads Matrix Market files entry by entry, so that a rank can keep its own rows and no others.
// Tpetra's reader gathers the whole matrix on one rank.
#pragma once

#include <functional>

#include "LineReader.hpp"

namespace ESR {

// All errors are InvalidInput, and name the file and the line.
class MatrixMarketReader {
 public:
  // Reads as far as the sizes.
  explicit MatrixMarketReader(const std::string& path, Member member = Member::Matrix);

  long long rows() const { return rows_; }
  long long columns() const { return columns_; }
  long long storedEntries() const { return entries_; }
  bool isComplex() const { return complex_; }
  bool isSymmetric() const { return symmetric_; }  // or Hermitian

  // Of the stored entry that is being visited.
  bool isAboveDiagonal() const { return above_; }
  // Of the value that is being visited.
  double imaginaryPart() const { return imaginaryPart_; }

  // Counts from 0, and gives both triangles of a symmetric matrix. An entry may come twice.
  using Visit = std::function<void(long long row, long long column, double value)>;
  void forEachEntry(const Visit& visit);

  // The file's, if ranks can each read a part of its entries.
  std::optional<long long> sizeToDivide() const {
    return coordinate_ ? lines_.plainSize() : std::nullopt;
  }
  // See LineReader. The caller then counts the entries of all parts.
  void keepPart(int part, int parts) { lines_.keepPart(part, parts); }
  // The next stored entry and its mirror image. False if there is none.
  bool visitNext(const Visit& visit);

  [[noreturn]] void fail(const std::string& cause) const { lines_.fail(cause); }

 private:
  void readBanner();
  void readSizes();
  void readLength();
  bool nextDataLine();
  void expectFields(std::size_t count, const char* what) const;

  LineReader lines_;
  std::string fieldsOfEntry_;  // in words
  long long row_ = -1;
  long long column_ = 0;
  bool coordinate_ = true;
  bool vector_ = false;  // its lines have no column
  bool complex_ = false;
  bool symmetric_ = false;
  bool hermitian_ = false;
  bool above_ = false;
  double imaginaryPart_ = 0;
  long long rows_ = 0;
  long long columns_ = 0;
  long long entries_ = 0;
};

}  // namespace ESR
