#include "Unpacked.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

namespace ESR {
namespace {

constexpr unsigned blockBytes = 1U << 16U;

// Empty if there is none.
std::string errorOf(gzFile file) {
  int error = Z_OK;
  gzerror(file, &error);
  if (error == Z_ERRNO) return std::strerror(errno);
  return error == Z_OK ? "" : "the compressed data is damaged or ends early";
}

bool isNamedAs(const std::filesystem::path& member, Member kind) {
  return member.filename() ==
         member.parent_path().filename().string() + (kind == Member::Matrix ? ".mtx" : "_b.mtx");
}

}  // namespace

bool isPipe(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_fifo(path, ignored);
}

Unpacked::Unpacked(const std::string& path, Member wanted)
    : packed_(blockBytes),
      unpacked_(blockBytes),
      file_(nullptr, gzclose),
      archive_(nullptr, archive_read_free) {
  open(path);
  std::string name;
  int files = 0;
  for (; nextFile(name); ++files) {
    if (archive_format(archive_.get()) == ARCHIVE_FORMAT_RAW || isNamedAs(name, wanted)) return;
  }
  ended_ = archive_format(archive_.get()) == ARCHIVE_FORMAT_EMPTY;
  if (ended_ && isPipe(path)) throw UnreadableFile("it is a pipe that nothing is written to");
  if (ended_) return;
  if (files != 1 || isNamedAs(name, Member::Matrix) || isPipe(path)) {
    throw UnreadableFile(std::string("it is an archive without a member ") +
                         (wanted == Member::Matrix ? "NAME/NAME.mtx" : "NAME/NAME_b.mtx") +
                         ". Unpack it, and name the file that you mean");
  }
  open(path);
  nextFile(name);
}

void Unpacked::open(const std::string& path) {
  // Or a named pipe would wait for ever for a writer.
  descriptor_ = ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor_ < 0) throw UnreadableFile(std::strerror(errno));
  fcntl(descriptor_, F_SETFL, 0);
  // libarchive ignores gzip's checksum, and so would give wrong numbers from a damaged file. zlib
  // checks it, and passes all else through.
  file_.reset(gzdopen(descriptor_, "rb"));
  archive_.reset(archive_read_new());
  if (!file_ || !archive_) throw std::bad_alloc();
  for (const auto support : {archive_read_support_filter_bzip2, archive_read_support_filter_xz,
                             archive_read_support_filter_zstd, archive_read_support_format_tar,
                             archive_read_support_format_zip_streamable,
                             archive_read_support_format_raw, archive_read_support_format_empty}) {
    support(archive_.get());
  }
  const auto supply = [](archive* /*reader*/, void* self, const void** block) -> la_ssize_t {
    auto& source = *static_cast<Unpacked*>(self);
    *block = source.packed_.data();
    return gzread(source.file_.get(), source.packed_.data(), blockBytes);
  };
  if (archive_read_open(archive_.get(), this, nullptr, supply, nullptr) != ARCHIVE_OK) fail();
}

bool Unpacked::nextFile(std::string& name) {
  for (archive_entry* entry = nullptr;;) {
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status < ARCHIVE_WARN || !errorOf(file_.get()).empty()) fail();
    if (status == ARCHIVE_EOF) return false;
    const char* own = archive_entry_pathname(entry);
    const std::filesystem::path path(own != nullptr ? own : "");
    // macOS puts a hidden file beside each.
    if (archive_entry_filetype(entry) != AE_IFREG || path.filename().string().rfind("._", 0) == 0)
      continue;
    name = path;
    return true;
  }
}

std::optional<long long> Unpacked::plainSize() const {
  struct stat file{};
  const bool plain = gzdirect(file_.get()) != 0 &&
                     archive_format(archive_.get()) == ARCHIVE_FORMAT_RAW &&
                     archive_filter_code(archive_.get(), 0) == ARCHIVE_FILTER_NONE &&
                     fstat(descriptor_, &file) == 0 && S_ISREG(file.st_mode);
  return plain ? std::optional<long long>(file.st_size) : std::nullopt;
}

std::string_view Unpacked::read() {
  if (offset_) {
    const ssize_t size = pread(descriptor_, unpacked_.data(), unpacked_.size(), *offset_);
    if (size < 0) throw UnreadableFile(std::strerror(errno));
    *offset_ += size;
    return {unpacked_.data(), static_cast<std::size_t>(size)};
  }
  if (ended_) return {};
  const la_ssize_t size = archive_read_data(archive_.get(), unpacked_.data(), unpacked_.size());
  if (size < 0) fail();
  if (size > 0) return {unpacked_.data(), static_cast<std::size_t>(size)};
  ended_ = true;
  // The checksums come after the last member.
  for (std::string name; nextFile(name);) continue;
  while (gzread(file_.get(), packed_.data(), blockBytes) > 0) continue;
  if (!errorOf(file_.get()).empty()) fail();
  return {};
}

void Unpacked::fail() const {
  if (const std::string error = errorOf(file_.get()); !error.empty()) throw UnreadableFile(error);
  if (archive_errno(archive_.get()) == ENOMEM) throw std::bad_alloc();
  throw UnreadableFile("the compressed data is damaged or ends early");
}

}  // namespace ESR
