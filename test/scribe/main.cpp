// usage: scribe FILE PLAN PROGRESS
//
// Carries out the lines of PLAN, each of which begins with a rank, or with -1 for all. After each
// line that returns without an error, its number goes into the rank's word of PROGRESS.
#include <fcntl.h>
#include <mpi.h>
#ifdef ESR_HAVE_ULFM
#include <mpi-ext.h>
#endif
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace {

class Scribe {
 public:
  explicit Scribe(const char* path) : path_(path) {}

  int carryOut(const std::string& verb, std::istream& rest) {
    if (verb == "open")
      return MPI_File_open(comm_, path_, MPI_MODE_RDWR | MPI_MODE_CREATE, MPI_INFO_NULL, &file_);
    if (verb == "alone") return MPI_Comm_dup(MPI_COMM_SELF, &comm_);
    if (verb == "world") return MPI_Barrier(MPI_COMM_WORLD);
    if (verb == "view") return setView(rest);
    if (verb == "write") return write(rest);
    if (verb == "sync") return MPI_File_sync(file_);
    if (verb == "close") return MPI_File_close(&file_);
    if (verb == "delete") return MPI_File_delete(path_, MPI_INFO_NULL);
    if (verb == "barrier") return MPI_Barrier(comm_);
    if (verb == "die") std::raise(SIGKILL);
    std::string text;
    std::getline(rest >> std::ws, text);
    if (verb == "run") return std::system(text.c_str()) == 0 ? MPI_SUCCESS : MPI_ERR_OTHER;
#ifdef ESR_HAVE_ULFM
    if (verb == "survive") return MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
    if (verb == "shrink") return MPIX_Comm_shrink(comm_, &comm_);
#endif
    std::abort();
  }

 private:
  // Of blocks with a stride, whose start may differ from rank to rank.
  int setView(std::istream& numbers) {
    int block = 0;
    MPI_Aint stride = 0;
    MPI_Offset start = 0;
    int rank = 0;
    numbers >> block >> stride >> start;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Datatype bytes = MPI_DATATYPE_NULL;
    MPI_Datatype tile = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(block, MPI_BYTE, &bytes);
    MPI_Type_create_resized(bytes, 0, stride, &tile);
    MPI_Type_commit(&tile);
    return MPI_File_set_view(file_, start + MPI_Offset{rank} * block, MPI_BYTE, tile, "native",
                             MPI_INFO_NULL);
  }

  int write(std::istream& numbers) {
    MPI_Offset offset = 0;
    int size = 0;
    unsigned seed = 0;
    numbers >> offset >> size >> seed;
    std::vector<unsigned char> bytes(size);
    for (int i = 0; i < size; ++i) bytes[i] = 1 + (seed + i) % 251;
    return MPI_File_write_at(file_, offset, bytes.data(), size, MPI_BYTE, MPI_STATUS_IGNORE);
  }

  const char* path_;
  MPI_Comm comm_ = MPI_COMM_WORLD;
  MPI_File file_ = MPI_FILE_NULL;
};

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  volatile auto* progress = static_cast<std::int64_t*>(
      mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, open(argv[3], O_RDWR), 0));
  Scribe scribe(argv[1]);
  std::ifstream plan(argv[2]);
  std::int64_t number = 0;
  for (std::string line; std::getline(plan, line);) {
    ++number;
    std::istringstream words(line);
    int who = 0;
    std::string verb;
    words >> who >> verb;
    if (who >= 0 && who != rank) continue;
    // One that ends in a question mark may fail, and the plan goes on.
    const bool mayFail = verb.back() == '?';
    const int code = scribe.carryOut(verb.substr(0, verb.find('?')), words);
    if (code == MPI_SUCCESS) {
      progress[rank] = number;
      continue;
    }
    std::string text(MPI_MAX_ERROR_STRING, 0);
    int length = 0;
    MPI_Error_string(code, text.data(), &length);
    std::printf("rank %d, line %d, %s: %s\n", rank, static_cast<int>(number), verb.c_str(),
                text.c_str());
    std::fflush(stdout);
    if (!mayFail) MPI_Abort(MPI_COMM_WORLD, 9);
  }
  MPI_Finalize();
}
