#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "ESR_Errors.hpp"
#include "io/MatrixMarket.hpp"
#include "support/Ranks.hpp"
#include "support/Scratch.hpp"

namespace ESR::Test {
namespace {

std::vector<double> readDense(const std::string& text, bool imaginaryParts = false) {
  const struct Scratch {
    std::string path = testing::TempDir() + "esr" + std::to_string(getpid()) + ".mtx";
    ~Scratch() { std::remove(path.c_str()); }
  } file;
  std::ofstream(file.path) << text;
  MatrixMarketReader reader(file.path);
  std::vector<double> dense(reader.rows() * reader.columns());
  reader.forEachEntry([&](long long row, long long column, double value) {
    dense.at(row * reader.columns() + column) += imaginaryParts ? reader.imaginaryPart() : value;
  });
  return dense;
}

TEST(PlainMatrixMarket, ThePartsOfAFileHaveEachEntryOnceWhereverTheyAreCut) {
  const Scratch scratch;
  std::mt19937 draw(6);
  for (int round = 0; round < 60; ++round) {
    const std::array ends{"\n", "\r\n", "\r", "\n\n", " \n% note\r\n"};
    std::vector<double> expected(round == 0 ? 20000 : draw() % 9);
    std::string text = "%%MatrixMarket matrix coordinate real general\n1 1 0";
    for (double& value : expected) {
      value = static_cast<double>(draw() % 2000);
      text += ends[draw() % ends.size()] + ("1 1 " + std::to_string(static_cast<int>(value)));
    }
    std::ofstream(scratch.path + "/A") << text << (round % 2 == 0 ? ends[round % 3] : "");
    for (const int parts : {1, 2, 3, 7, 100}) {
      std::vector<double> found;
      for (int part = 0; part < parts; ++part) {
        MatrixMarketReader reader(scratch.path + "/A");
        ASSERT_TRUE(reader.sizeToDivide());
        reader.keepPart(part, parts);
        while (
            reader.visitNext([&](long long, long long, double value) { found.push_back(value); }))
          continue;
      }
      ASSERT_EQ(found, expected) << parts << " parts of " << text;
    }
  }
}

TEST(PlainMatrixMarket, EverySpellingGivesTheSameMatrix) {
  for (const char* text : {
           "%%MatrixMarket matrix coordinate real general\n2 2 4\n1 1 4\n1 2 -1\n2 1 -1\n2 2 3\n",
           "%%MatrixMarket matrix coordinate integer symmetric\n2 2 3\n1 1 4\n2 1 -1\n2 2 3\n",
           "%%MatrixMarket matrix coordinate real symmetric\n2 2 4\n1 1 1\n1 2 -1\n2 2 3\n1 1 3",
           ("\xef\xbb\xbf%%MATRIXMARKET Matrix Coordinate REAL Symmetric\r\n% note\r\n\r\n"
            " 2\t2 3\r\n1 1 +0.4D+01\r\n% note\r\n2 1 -1.\r\n2 2 30e-1\r\n\r\n"),
           "%%MatrixMarket matrix array real general\n2 2\n4\n-1\n-1\n3\n",
           "%%MatrixMarket matrix array real general\r2 2\r4\r-1\r\r-1\r3\r",
           "%%MatrixMarket matrix array real symmetric\n2 2\n4\n-1\n3\n",
           "%%MatrixMarket matrix array real hermitian\n2 2\n4\n-1\n3\n",
           "%%MatrixMarket matrix array real symmetric\n2 2\n0.4+001\n-100.0-002\n3\n",
           "%%MatrixMarket vector array real general\n4\n4\n-1\n-1\n3\n",
           "%%MatrixMarket vector coordinate real general\n4\n4 3\n1 4\n2 -1\n3 -1\n",
           "%%MatrixMarket vector coordinate real general\n4 5\n4 3\n1 2\n2 -1\n3 -1\n1 2\n",
       }) {
    EXPECT_THAT(readDense(text), testing::ElementsAre(4, -1, -1, 3)) << text;
  }
}

TEST(PlainMatrixMarket, OnlyAHermitianMirrorImageIsConjugated) {
  const auto imaginaryParts = [](const std::string& text) {
    return readDense("%%MatrixMarket matrix " + text, true);
  };
  using testing::ElementsAre;
  const std::string entries = "\n2 2 3\n1 1 4 0\n2 1 -1 2\n2 2 3 5\n";
  EXPECT_THAT(imaginaryParts("coordinate complex hermitian" + entries), ElementsAre(0, -2, 2, 5));
  EXPECT_THAT(imaginaryParts("coordinate complex symmetric" + entries), ElementsAre(0, 2, 2, 5));
  EXPECT_THAT(imaginaryParts("array complex general\n2 1\n1 2\n3 -4\n"), ElementsAre(2, -4));
  EXPECT_THAT(readDense("%%MatrixMarket matrix coordinate complex hermitian" + entries),
              ElementsAre(4, -1, -1, 3));
}

TEST(PlainMatrixMarket, AnErrorNamesTheLineAndTheCause) {
  const std::string banner = "%%MatrixMarket matrix coordinate real symmetric\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "line 1: the file is empty"},
      {"1 1 1\n", "line 1: expected a banner"},
      {"%%MatrixMarket matrix coordinate pattern general\n", "line 1: a pattern matrix"},
      {"%%MatrixMarket matrix coordinate complex general\n1 1 1\n1 1 1\n",
       "line 3: expected a row, a column, a real part and an imaginary part"},
      {banner + "2 2 1\r\n\r\n1 1 x\r\n", "line 4: 'x' is not"},
      {std::string("\xff\xfe%\0%\0", 6), "line 1: this is not text in ASCII or UTF-8"},
      {banner + "2 -2 1\n", "line 2: the number of columns is '-2'"},
      {banner + "2 2 2\n1 1 1\n", "line 4: the file ends after 1 of 2"},
      {banner + "2 2 1\n1 1 1\n2 2 1\n", "line 4: the file has more than its 1"},
      {banner + "2 2 1\n3 1 1\n", "line 3: the row is '3'"},
      {banner + "2 2 1\n1 1 NaN\n", "line 3: 'NaN' is not a finite"},
      {banner + "2 2 1\n1 1 1,5\n", "line 3: '1,5' is not a finite"},
      {banner + "2 2 1\n1 1\n", "line 3: expected a row, a column and a value"},
      {banner + "2 2 1\n1 1 1-101\n", "line 3: '1-101' is not a finite"},
      {"%%MatrixMarket vector coordinate real general\n2\n1 1\n", "line 4: the file ends after 1"}};
  for (const auto& example : cases) {
    EXPECT_TRUE(
        throwsWith<InvalidInput>(".mtx, " + example.second, [&] { readDense(example.first); }));
  }
}

TEST(PlainMatrixMarket, AnotherFormatIsNamed) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {std::string("\0\x12\x7b\x50\0\0\0\2", 8), "PETSc's binary"},
      {std::string("\0\0\0\0\0\x12\x7b\x4e", 8), "PETSc's binary"},
      {"A title\n  3  1  1  1\nRSA     2  2  3  0\n", "Harwell-Boeing"},
      {"MATLAB 5.0 MAT-file", "MATLAB's"},
      {"\x93NUMPY\1", "NumPy's"}};
  for (const auto& example : cases) {
    EXPECT_TRUE(throwsWith<InvalidInput>(".mtx: this is " + example.second,
                                         [&] { readDense(example.first); }));
  }
}

TEST(PlainMatrixMarket, ALineEndMayStraddleTwoBlocks) {
  for (const char* shift : {"", " ", "  "}) {
    std::string text = std::string("%%MatrixMarket matrix array unsigned-integer general") + shift;
    for (int line = 0; line < 30000; ++line) text += "\r\n%";
    EXPECT_TRUE(
        throwsWith<InvalidInput>("line 30003: 'x'", [&] { readDense(text + "\r\n1 1\r\nx"); }));
  }
}

}  // namespace
}  // namespace ESR::Test
