// The same drawn program on a cached file and on a plain one.
#include "DrawnTypes.hpp"
#include "Files.hpp"

namespace ESR::Test {
namespace {

using Memory = std::vector<unsigned char>;

struct Call {
  bool writes;
  int form;
  MPI_Offset offset;
  int count;
  MPI_Datatype type;
};

constexpr int forms = 10;

// Even forms take an offset. Returns the bytes in the status.
int make(MPI_File file, const Call& call, void* buffer) {
  const auto [writes, form, at, n, type] = call;
  MPI_Status status{};
  MPI_Request request = MPI_REQUEST_NULL;
#define ESR_CALL(PREFIX, SUFFIX, ...)                           \
  (writes ? MPI_File_##PREFIX##write##SUFFIX(file, __VA_ARGS__) \
          : MPI_File_##PREFIX##read##SUFFIX(file, __VA_ARGS__))
  if (form == 0) ESR_CALL(, _at, at, buffer, n, type, &status);
  if (form == 1) ESR_CALL(, , buffer, n, type, &status);
  if (form == 2) ESR_CALL(i, _at, at, buffer, n, type, &request);
  if (form == 3) ESR_CALL(i, , buffer, n, type, &request);
  if (form == 4) ESR_CALL(, _at_all, at, buffer, n, type, &status);
  if (form == 5) ESR_CALL(, _all, buffer, n, type, &status);
  if (form == 6) ESR_CALL(i, _at_all, at, buffer, n, type, &request);
  if (form == 7) ESR_CALL(i, _all, buffer, n, type, &request);
  if (form == 8) ESR_CALL(, _at_all_begin, at, buffer, n, type);
  if (form == 8) ESR_CALL(, _at_all_end, buffer, &status);
  if (form == 9) ESR_CALL(, _all_begin, buffer, n, type);
  if (form == 9) ESR_CALL(, _all_end, buffer, &status);
#undef ESR_CALL
  if (request != MPI_REQUEST_NULL) MPI_Wait(&request, &status);
  int bytes = 0;
  MPI_Get_count(&status, MPI_BYTE, &bytes);
  return bytes;
}

class Program {
 public:
  Program(unsigned seed, MPI_File cached, MPI_File plain)
      : ofAll_(seed), own_(seed * 64 + worldRank() + 1), files_{cached, plain} {}

  void step() {
    const unsigned kind = ofAll_() % 20;
    const MPI_Offset size = ofAll_() % 4000000;
    if (kind < 3 || element_ == MPI_DATATYPE_NULL) {
      setViews();
    } else if (kind < 14) {
      access();
    } else if (kind < 16) {
      seek();
    } else if (kind == 16) {
      onBoth([](MPI_File file) { return MPI_File_sync(file); });
    } else if (kind == 17) {
      onBoth([&](MPI_File file) { return MPI_File_set_size(file, size); });
    } else if (kind == 18) {
      onBoth(
          [&](MPI_File file) { return MPI_File_set_atomicity(file, static_cast<int>(size % 2)); });
    }
    MPI_Barrier(MPI_COMM_WORLD);
    expectSame(MPI_File_get_size);
    expectSame(MPI_File_get_position);
    MPI_Barrier(MPI_COMM_WORLD);
  }

 private:
  template <class Function>
  void onBoth(const Function& function) {
    for (MPI_File file : files_) function(file);
  }

  template <class Query>
  MPI_Offset expectSame(const Query& query) {
    std::array<MPI_Offset, 2> values{};
    for (int i = 0; i < 2; ++i) query(files_[i], &values[i]);
    EXPECT_EQ(values[0], values[1]);
    return values[1];
  }

  // The ranks' tiles take turns, so that no two write the same byte.
  void setViews() {
    element_ = ofAll_() % 2 == 0 ? MPI_BYTE : MPI_INT;
    MPI_Datatype block = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(std::array{1, 5, 300, 9000}[ofAll_() % 4], element_, &block);
    MPI_Datatype tile = types_.draw(types_.keep(block), static_cast<int>(own_() % 3), true);
    const long long room = maxOverRanks(MPI_COMM_WORLD, DrawnTypes::reachOf(tile, 0));
    MPI_Type_create_resized(tile, 0, room * worldSize(), &tile);
    types_.keep(tile);
    elementsInTile_ = DrawnTypes::sizeOf(tile) / DrawnTypes::sizeOf(element_);
    elementsToUse_ = std::max<long long>(2, elementsInTile_ * 1500000 / (room * worldSize()));
    const MPI_Offset start = ofAll_() % 1500000 + room * worldRank();
    onBoth([&](MPI_File file) {
      return MPI_File_set_view(file, start, element_, tile, "native", MPI_INFO_NULL);
    });
  }

  void seek() {
    const MPI_Offset offset = own_() % elementsToUse_;
    const int whence = own_() % 2 == 0 ? MPI_SEEK_SET : MPI_SEEK_CUR;
    onBoth([&](MPI_File file) { return MPI_File_seek(file, offset, whence); });
  }

  void access() {
    Call call{ofAll_() % 5 < 3, static_cast<int>(ofAll_() % forms), 0, 0, MPI_DATATYPE_NULL};
    call.type = types_.draw(element_, static_cast<int>(own_() % 3), false);
    const int size = DrawnTypes::sizeOf(call.type);
    const long long most =
        std::min(elementsToUse_, elementsInTile_ * 200) * DrawnTypes::sizeOf(element_);
    call.count = static_cast<int>(own_() % ((most >> own_() % 3 * 4) / size + 2));
    call.offset = own_() % elementsToUse_;
    const MPI_Offset fileSize = expectSame(MPI_File_get_size);
    const MPI_Offset pointer = expectSame(MPI_File_get_position);
    const MPI_Offset first = call.form % 2 == 0 ? call.offset : pointer;
    const MPI_Offset elements = MPI_Offset{call.count} * size / DrawnTypes::sizeOf(element_);
    MPI_Offset end = 0;
    MPI_File_get_byte_offset(files_[1], first + elements, &end);
    // MPI leaves open what a read beyond the end does to the buffer. CallsTest has those.
    if (!call.writes && end > fileSize) call.count = 0;
    MPI_Barrier(MPI_COMM_WORLD);

    Memory ours(DrawnTypes::reachOf(call.type, call.count));
    std::generate(ours.begin(), ours.end(), std::minstd_rand(own_()));
    Memory theirs = ours;
    EXPECT_EQ(make(files_[0], call, ours.data()), call.count * size) << call.form;
    // The other forms mean the same as the first two.
    call.form %= 2;
    make(files_[1], call, theirs.data());
    EXPECT_TRUE(ours == theirs) << call.form;
  }

  std::mt19937 ofAll_;
  std::mt19937 own_;
  DrawnTypes types_{own_};
  std::array<MPI_File, 2> files_;
  MPI_Datatype element_ = MPI_DATATYPE_NULL;
  long long elementsInTile_ = 0;
  long long elementsToUse_ = 0;
};

TEST_F(Files, DrawnProgramsMatchPlainMpiIo) {
  const char* wanted = std::getenv("ESR_TEST_PROGRAMS");
  const int programs = wanted != nullptr ? std::stoi(wanted) : 8;
  for (int seed = 0; seed < programs && !onAnyRank(MPI_COMM_WORLD, HasFailure()); ++seed) {
    SCOPED_TRACE(seed);
    MPI_File cached = openCached({{"esr_cache_size", std::array{"64M", "1M", "128K"}[seed % 3]},
                                  {"esr_cache_mirrors", std::to_string(seed % 2)}});
    MPI_File plain = MPI_FILE_NULL;
    open(folder + "/plain", MPI_MODE_RDWR | MPI_MODE_CREATE, {}, plain);
    Program program(seed, cached, plain);
    for (MPI_File file : {cached, plain}) MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    for (int step = 0; step < 50; ++step) program.step();
    MPI_File_close(&cached);
    MPI_File_close(&plain);
    EXPECT_TRUE(contentsOf(path) == contentsOf(folder + "/plain"));
    EXPECT_TRUE(std::filesystem::is_empty(pools));
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

}  // namespace
}  // namespace ESR::Test
