#include <sys/resource.h>
#include <sys/stat.h>

#include <set>

#include "Files.hpp"

namespace ESR::Test {
namespace {

namespace fs = std::filesystem;

constexpr MPI_Offset stripe = 1 << 20;

int writeText(MPI_File file, MPI_Offset offset, const std::string& text) {
  return MPI_File_write_at(file, offset, text.data(), static_cast<int>(text.size()), MPI_CHAR,
                           MPI_STATUS_IGNORE);
}

std::string readText(MPI_File file, MPI_Offset offset, int count) {
  std::string text(count, '?');
  MPI_Status status;
  EXPECT_EQ(MPI_File_read_at(file, offset, text.data(), count, MPI_CHAR, &status), MPI_SUCCESS);
  MPI_Get_count(&status, MPI_CHAR, &count);
  EXPECT_EQ(text.substr(count), std::string(text.size() - count, '?'));
  return text.substr(0, count);
}

std::string letterOf(int rank) {
  return {static_cast<char>('a' + rank)};
}

// Each rank writes its letter, from this offset on.
std::string writeLetters(MPI_File file, MPI_Offset offset) {
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_EQ(writeText(file, offset + worldRank(), letterOf(worldRank())), MPI_SUCCESS);
  MPI_Barrier(MPI_COMM_WORLD);
  std::string all;
  for (int rank = 0; rank < worldSize(); ++rank) all += letterOf(rank);
  return all;
}

#if MPI_VERSION >= 4
TEST_F(Files, CallsWithLargeCountsUseTheSameCache) {
  MPI_File file = openCached();
  const std::string all = writeLetters(file, 0);
  std::string text(all.size(), '?');
  EXPECT_EQ(MPI_File_read_at_all_c(file, 0, text.data(), worldSize(), MPI_CHAR, MPI_STATUS_IGNORE),
            MPI_SUCCESS);
  EXPECT_EQ(text, all);
  EXPECT_EQ(MPI_File_write_at_c(file, worldRank(), "z", 1, MPI_CHAR, MPI_STATUS_IGNORE),
            MPI_SUCCESS);
  EXPECT_EQ(contentsOf(path), "");
  EXPECT_EQ(MPI_File_close(&file), MPI_SUCCESS);
  EXPECT_EQ(contentsOf(path), std::string(all.size(), 'z'));
}
#endif

TEST_F(Files, AllRanksSeeAWriteAndTheFileGetsItAtASync) {
  MPI_File file = openCached();
  const std::string all = writeLetters(file, stripe - 1);
  EXPECT_EQ(readText(file, stripe - 2, 100), '\0' + all);
  EXPECT_EQ(readText(file, 2 * stripe, 100), "");
  EXPECT_EQ(contentsOf(path), "");
  EXPECT_EQ(MPI_File_sync(file), MPI_SUCCESS);
  EXPECT_TRUE(contentsOf(path) == std::string(stripe - 1, 0) + all);
  MPI_Info info = MPI_INFO_NULL;
  MPI_File_get_info(file, &info);
  int length = 0;
  int found = 0;
  MPI_Info_get_valuelen(info, "esr_cache_directory", &length, &found);
  EXPECT_EQ(found, 1);
  MPI_Info_free(&info);
  EXPECT_EQ(MPI_File_close(&file), MPI_SUCCESS);
}

TEST_F(Files, HolesStayHolesAndOffsetsMayBeLarge) {
  MPI_File file = openCached({{"esr_cache_versions", "1"}});
  const MPI_Offset far = MPI_Offset{5} << 30U;
  const std::string all = writeLetters(file, far);
  EXPECT_EQ(MPI_File_sync(file), MPI_SUCCESS);
  EXPECT_EQ(MPI_File_close(&file), MPI_SUCCESS);
  path += ".esr-000001";
  file = openCached({}, MPI_MODE_RDONLY);
  EXPECT_EQ(readText(file, far, 100), all);
  MPI_File_close(&file);
  struct stat status{};
  stat(path.c_str(), &status);
  EXPECT_LT(status.st_blocks, 10000);
}

TEST_F(Files, AppendingAndSeekingFindTheEndOfWhatIsCached) {
  if (worldRank() == 0) std::ofstream(path) << "1234567";
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_File file = openCached({}, MPI_MODE_WRONLY | MPI_MODE_APPEND);
  MPI_Offset position = 0;
  MPI_File_get_position(file, &position);
  EXPECT_EQ(position, 7);
  writeLetters(file, 22 - worldSize());
  MPI_File_set_view(file, 4, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  MPI_File_seek(file, -1, MPI_SEEK_END);
  MPI_File_get_position(file, &position);
  EXPECT_EQ(position, 4);
  MPI_File_close(&file);
}

TEST_F(Files, CallsThatArePassedOnSeeTheCacheAndAreSeenByIt) {
  MPI_File file = openCached();
  const std::string all = writeLetters(file, 0);
  EXPECT_EQ(readText(file, 0, 100), all);
  MPI_File_seek_shared(file, 0, MPI_SEEK_END);
  MPI_File_write_ordered(file, letterOf(worldRank()).data(), 1, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_write_shared(file, "xy", 2, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);
  std::string expected = all + all;
  for (int rank = 0; rank < worldSize(); ++rank) expected += "xy";
  EXPECT_EQ(readText(file, 0, 100), expected);

  writeLetters(file, 2 * worldSize());
  MPI_File_seek_shared(file, 2 * worldSize(), MPI_SEEK_SET);
  std::string letter = "?";
  MPI_File_read_ordered_begin(file, letter.data(), 1, MPI_CHAR);
  MPI_File_read_ordered_end(file, letter.data(), MPI_STATUS_IGNORE);
  EXPECT_EQ(letter, letterOf(worldRank()));

  const int number = 0x41424344;
  MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "external32", MPI_INFO_NULL);
  MPI_File_seek(file, worldRank(), MPI_SEEK_SET);
  MPI_File_write_all(file, &number, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
  EXPECT_EQ(readText(file, 4 * (worldSize() - 1), 100), "ABCD");
  EXPECT_EQ(MPI_File_preallocate(file, 1000), MPI_SUCCESS);
  EXPECT_EQ(readText(file, 999, 100).size(), 1U);
  EXPECT_EQ(MPI_File_close(&file), MPI_SUCCESS);
}

TEST_F(Files, EachSyncLeavesAVersionAndTheOldestGo) {
  if (worldRank() == 0) std::ofstream(path + ".1") << "the user's";
  std::string all;
  for (int sync = 0; sync < 4; sync += 2) {
    MPI_File file = openCached({{"esr_cache_versions", " 3 "}});
    for (const int offset : {sync, sync + 1}) {
      all = writeLetters(file, offset);
      EXPECT_EQ(MPI_File_sync(file), MPI_SUCCESS);
    }
    MPI_File_close(&file);
  }
  std::set<std::string> names;
  for (const fs::path& entry : fs::directory_iterator(folder)) names.insert(entry.filename());
  EXPECT_THAT(names, testing::ElementsAre("file", "file.1", "file.esr-000002", "file.esr-000003",
                                          "file.esr-000004", "pools"));
  EXPECT_EQ(contentsOf(path + ".esr-000002"), "a" + all);
  EXPECT_EQ(contentsOf(path + ".esr-000004"), "aaa" + all);
  EXPECT_EQ(fs::status(path + ".esr-000004").permissions(), fs::status(path).permissions());
}

TEST_F(Files, TheLogsStayBoundedWithoutASync) {
  MPI_File file = openCached({{"esr_cache_size", "2 MiB"}, {"esr_cache_mirrors", "1"}});
  std::string text;
  for (int step = 0; step < 200; ++step) {
    text.assign(60000, static_cast<char>(step));
    EXPECT_EQ(writeText(file, worldRank() * stripe, text), MPI_SUCCESS);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  std::uintmax_t bytes = 0;
  for (const auto& entry : fs::recursive_directory_iterator(pools))
    bytes += entry.is_regular_file() ? entry.file_size() : 0;
  EXPECT_LT(bytes, 2.1 * stripe * worldSize() * std::min(2, worldSize()));
  EXPECT_TRUE(readText(file, (worldRank() + 1) % worldSize() * stripe, 60000) == text);
  MPI_File_close(&file);
}

// As PnetCDF does in its independent mode.
TEST_F(Files, ASecondHandleSharesTheCacheAndOutlivesIt) {
  MPI_File first = openCached();
  MPI_File second = MPI_FILE_NULL;
  open(folder + "/./file", MPI_MODE_RDWR, {}, second, MPI_COMM_SELF);
  const std::string all = writeLetters(first, 0);
  EXPECT_EQ(readText(second, 0, 100), all);
  writeLetters(second, worldSize());
  EXPECT_EQ(readText(first, 0, 100), all + all);
  EXPECT_EQ(contentsOf(path), "");
  EXPECT_EQ(MPI_File_close(&first), MPI_SUCCESS);
  writeLetters(second, 2 * worldSize());
  EXPECT_EQ(readText(second, 0, 100), all + all + all);
  EXPECT_EQ(MPI_File_sync(second), MPI_SUCCESS);
  EXPECT_EQ(MPI_File_close(&second), MPI_SUCCESS);
}

TEST_F(Files, AReaderSeesAHandleThatIsOpenedLater) {
  if (worldRank() == 0) std::ofstream(path) << "?";
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_File reader = openCached({}, MPI_MODE_RDONLY);
  EXPECT_EQ(readText(reader, 0, 100), "?");
  MPI_File writer = openCached();
  const std::string all = writeLetters(writer, 0);
  MPI_File_sync(writer);
  EXPECT_EQ(readText(reader, 0, 100), all);
  EXPECT_EQ(MPI_File_close(&reader), MPI_SUCCESS);
  EXPECT_EQ(MPI_File_close(&writer), MPI_SUCCESS);
}

TEST_F(Files, RanksThatOpenTheFileEachAloneKeepEachOthersBytes) {
  MPI_File file = openCached({}, MPI_MODE_RDWR | MPI_MODE_CREATE, MPI_COMM_SELF);
  EXPECT_EQ(readText(file, 0, 100), "");
  const std::string all = writeLetters(file, 0);
  EXPECT_EQ(MPI_File_sync(file), MPI_SUCCESS);
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_EQ(MPI_File_sync(file), MPI_SUCCESS);
  EXPECT_EQ(readText(file, 0, 100), all);
  writeLetters(file, worldSize());
  EXPECT_EQ(MPI_File_close(&file), MPI_SUCCESS);
  EXPECT_EQ(contentsOf(path), all + all);
}

TEST_F(Files, AHandleWithoutACacheIsNotSomeoneElse) {
  MPI_File plain = MPI_FILE_NULL;
  open(path, MPI_MODE_RDWR | MPI_MODE_CREATE, {}, plain);
  MPI_File file = openCached();
  const std::string all = writeLetters(file, 0);
  writeLetters(plain, worldSize());
  EXPECT_EQ(MPI_File_close(&plain), MPI_SUCCESS);
  EXPECT_EQ(MPI_File_close(&file), MPI_SUCCESS);
  EXPECT_EQ(contentsOf(path), all + all);
}

TEST_F(Files, RanksThatSyncEachAloneLeaveAVersionEach) {
  MPI_File file =
      openCached({{"esr_cache_versions", "99"}}, MPI_MODE_RDWR | MPI_MODE_CREATE, MPI_COMM_SELF);
  writeLetters(file, 0);
  for (int sync = 0; sync < 3; ++sync) EXPECT_EQ(MPI_File_sync(file), MPI_SUCCESS);
  EXPECT_EQ(MPI_File_close(&file), MPI_SUCCESS);
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 2 + 3 * worldSize());
}

TEST_F(Files, AWriteBeyondTheLimitOfFilesFailsAlone) {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit lower{2 * stripe, limit.rlim_max};
  setrlimit(RLIMIT_FSIZE, &lower);
  MPI_File file = openCached();
  EXPECT_EQ(writeText(file, 2 * stripe, "a"), MPI_ERR_NO_SPACE);
  const std::string all = writeLetters(file, 0);
  EXPECT_EQ(MPI_File_close(&file), MPI_SUCCESS);
  setrlimit(RLIMIT_FSIZE, &limit);
  EXPECT_EQ(contentsOf(path), all);
}

TEST_F(Files, AWriteThatTheFileSystemCannotTakeDoesNotSpoilTheOthers) {
  MPI_File file = openCached();
  const std::string all = writeLetters(file, 0);
  const int code = writeText(file, MPI_Offset{1} << 60U, "a");
  EXPECT_THAT(code, testing::AnyOf(MPI_SUCCESS, MPI_ERR_NO_SPACE));
  EXPECT_EQ(MPI_File_sync(file), MPI_SUCCESS);
  EXPECT_EQ(readText(file, 0, worldSize()), all);
  EXPECT_EQ(MPI_File_close(&file), MPI_SUCCESS);
}

TEST_F(Files, AtomicWritesDoNotMix) {
  MPI_File file = openCached();
  MPI_File_set_atomicity(file, 1);
  for (int step = 0; step < 50; ++step) {
    writeText(file, stripe - 50000, std::string(100000, letterOf(worldRank())[0]));
    const std::string seen = readText(file, stripe - 50000, 100000);
    EXPECT_EQ(seen.find_first_not_of(seen[0]), std::string::npos);
  }
  MPI_File_close(&file);
}

TEST_F(Files, AFileThatSomeoneElseChangesIsRefusedAndBothStay) {
  MPI_File file = openCached();
  writeLetters(file, 0);
  if (worldRank() == 0) std::ofstream(path) << "theirs";
  EXPECT_EQ(MPI_File_sync(file), MPI_ERR_IO);
  EXPECT_EQ(MPI_File_close(&file), MPI_ERR_IO);
  EXPECT_EQ(open(path, MPI_MODE_RDWR, {{"esr_cache_directory", pools}}, file), MPI_ERR_IO);
  EXPECT_EQ(file, MPI_FILE_NULL);
  EXPECT_EQ(contentsOf(path), "theirs");
  // With the file as it was, the cache counts again.
  if (worldRank() == 0) fs::resize_file(path, 0);
  MPI_Barrier(MPI_COMM_WORLD);
  file = openCached();
  EXPECT_EQ(readText(file, worldSize() - 1, 9), letterOf(worldSize() - 1));
  MPI_File_close(&file);
}

TEST_F(Files, AFileThatSomeoneElseReplacesIsRefusedToo) {
  MPI_File file = openCached();
  writeLetters(file, 0);
  if (worldRank() == 0) {
    std::ofstream(path + ".new") << "theirs";
    fs::rename(path + ".new", path);
  }
  EXPECT_EQ(MPI_File_close(&file), MPI_ERR_IO);
  EXPECT_EQ(contentsOf(path), "theirs");
  EXPECT_FALSE(fs::is_empty(pools));
}

TEST_F(Files, DeletingAFileTakesItsCache) {
  MPI_File file = openCached();
  writeLetters(file, 0);
  if (worldRank() == 0) std::ofstream(path) << "theirs";
  EXPECT_EQ(MPI_File_close(&file), MPI_ERR_IO);
  MPI_Barrier(MPI_COMM_WORLD);
  if (worldRank() == 0) {
    EXPECT_EQ(MPI_File_delete(path.c_str(), MPI_INFO_NULL), MPI_SUCCESS);
    EXPECT_TRUE(fs::is_empty(pools));
  }
  file = openCached({}, MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE);
  writeLetters(file, 0);
  EXPECT_EQ(MPI_File_close(&file), MPI_SUCCESS);
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_FALSE(fs::exists(path));
}

TEST_F(Files, BadSettingsGiveAllRanksOneError) {
  const int mode = MPI_MODE_RDWR | MPI_MODE_CREATE;
  const bool isLast = worldRank() == worldSize() - 1;
  MPI_File file = MPI_FILE_NULL;
  for (const auto& [hint, value] : Hints{
           {"esr_cache_mirrors", "-1"}, {"esr_cache_versions", "1.5"}, {"esr_cache_size", "1X"}}) {
    EXPECT_EQ(
        open(path, mode, {{"esr_cache_directory", pools}, {isLast ? hint : "other", value}}, file),
        MPI_ERR_INFO_VALUE);
  }
  if (worldSize() > 1) {
    EXPECT_EQ(open(path, mode, {{isLast ? "esr_cache_directory" : "other", pools}}, file),
              MPI_ERR_NOT_SAME);
  }
  EXPECT_FALSE(fs::exists(path));
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_EQ(open(path, mode, {{"esr_cache_directory", isLast ? "/dev/null" : pools}}, file),
            MPI_ERR_IO);
  EXPECT_EQ(file, MPI_FILE_NULL);
  EXPECT_TRUE(!fs::exists(pools) || fs::is_empty(pools));
}

int errorsHandled = 0;
void countError(MPI_File* /*file*/, int* /*code*/, ...) {
  ++errorsHandled;
}

TEST_F(Files, BadArgumentsReachTheErrorHandlerOnce) {
  MPI_File file = openCached({}, MPI_MODE_WRONLY | MPI_MODE_CREATE);
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_File_create_errhandler(countError, &handler);
  MPI_File_set_errhandler(file, handler);
  char letter = 0;
  EXPECT_EQ(writeText(file, -1, "a"), MPI_ERR_ARG);
  EXPECT_EQ(writeText(file, INT64_MAX, "a"), MPI_ERR_ARG);
  EXPECT_EQ(MPI_File_read(file, &letter, 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_ACCESS);
  EXPECT_EQ(MPI_File_write(file, &letter, 1, MPI_DATATYPE_NULL, MPI_STATUS_IGNORE), MPI_ERR_TYPE);
  EXPECT_EQ(
      MPI_File_write_all(file, &letter, worldRank() == 0 ? -1 : 1, MPI_CHAR, MPI_STATUS_IGNORE),
      MPI_ERR_COUNT);
  EXPECT_EQ(MPI_File_seek(file, -1, MPI_SEEK_CUR), MPI_ERR_ARG);
  EXPECT_NE(MPI_File_write_shared(file, &letter, -1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_SUCCESS);
  EXPECT_EQ(errorsHandled, 7);
  MPI_Errhandler_free(&handler);
  MPI_File_close(&file);
  EXPECT_EQ(contentsOf(path), "");
}

}  // namespace
}  // namespace ESR::Test
