#include "Handle.hpp"

#include <utility>

#include "ESR_Bytes.hpp"
#include "Reporting.hpp"
#include "comm/Ulfm.hpp"

namespace ESR::Cache {
namespace {

// In integers, since the buffer may be MPI_BOTTOM.
std::byte* addressIn(const void* buffer, std::int64_t offset) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<std::byte*>(reinterpret_cast<std::intptr_t>(buffer) + offset);
}

// Between the program's buffer and the first `bytes` of it end to end.
void copyRuns(const Access& access, const Layout& layout, std::byte* packed, std::int64_t bytes) {
  for (std::int64_t origin = 0; bytes > 0; origin += layout.extent) {
    for (auto run = layout.runs.begin(); run != layout.runs.end() && bytes > 0; ++run) {
      std::byte* place = addressIn(access.buffer, origin + run->offset);
      const std::int64_t size = std::min(bytes, run->size);
      access.direction == Direction::Write ? std::copy_n(place, size, packed)
                                           : std::copy_n(packed, size, place);
      packed += size;
      bytes -= size;
    }
  }
}

int accessFile(MPI_File file, const Access& access, MPI_Offset offset, MPI_Status* status) {
#ifdef ESR_HAVE_LARGE_COUNTS
  const auto write = PMPI_File_write_at_c;
  const auto read = PMPI_File_read_at_c;
  const MPI_Count count = access.count;
#else
  const auto write = PMPI_File_write_at;
  const auto read = PMPI_File_read_at;
  const auto count = static_cast<int>(access.count);
#endif
  return access.direction == Direction::Write
             ? write(file, offset, access.buffer, count, access.type, status)
             : read(file, offset, addressIn(access.buffer, 0), count, access.type, status);
}

}  // namespace

Handle::Handle(MPI_File file, SharedComm comm, std::shared_ptr<FileCache> cache, Settings settings,
               bool madeCache)
    : file_(file),
      comm_(std::move(comm)),
      cache_(std::move(cache)),
      settings_(std::move(settings)),
      madeCache_(madeCache) {
  PMPI_File_get_amode(file_, &mode_);
  MPI_Offset start = 0;
  if ((mode_ & MPI_MODE_APPEND) != 0) PMPI_File_get_position(file_, &start);
  pointer_ = start;
}

void Handle::check(const Access& access) const {
  if (access.count < 0) throw CacheError(MPI_ERR_COUNT);
  if (access.type == MPI_DATATYPE_NULL) throw CacheError(MPI_ERR_TYPE);
  if (access.offset.value_or(0) < 0) throw CacheError(MPI_ERR_ARG);
  if (access.direction == Direction::Write && (mode_ & MPI_MODE_RDONLY) != 0)
    throw CacheError(MPI_ERR_READ_ONLY);
  if (access.direction == Direction::Read && (mode_ & MPI_MODE_WRONLY) != 0)
    throw CacheError(MPI_ERR_ACCESS);
}

std::optional<MPI_Count> Handle::accessCache(const Access& access, std::int64_t position) {
  const std::optional<Layout> layout = layoutOf(access.type);
  if (!layout || !view_.isUnderstood()) return std::nullopt;
  Extents extents = view_.extentsOf(position, access.count * layout->size);
  if (extents.empty()) return 0;
  const bool isOneRun = layout->isDense() || (access.count == 1 && layout->runs.size() == 1);
  if (addressIn(access.buffer, layout->runs[0].offset) == nullptr) throw CacheError(MPI_ERR_BUFFER);
  Bytes packed(isOneRun ? 0 : access.count * layout->size);
  std::byte* bytes = isOneRun ? addressIn(access.buffer, layout->runs[0].offset) : packed.data();
  if (access.direction == Direction::Write) {
    copyRuns(access, *layout, bytes, static_cast<std::int64_t>(packed.size()));
    return cache_->write(extents, bytes, isAtomic_);
  }
  const std::optional<MPI_Count> count = cache_->read(std::move(extents), bytes, isAtomic_);
  if (count && !isOneRun) copyRuns(access, *layout, bytes, *count);
  return count;
}

MPI_Count Handle::access(const Access& access) {
  check(access);
  MPI_Count size = 0;
  MPI_Type_size_x(access.type, &size);
  std::int64_t position = 0;
  if (__builtin_mul_overflow(size, access.count, &size) ||
      __builtin_mul_overflow(access.offset.value_or(0), view_.elementSize(), &position))
    throw CacheError(MPI_ERR_ARG);
  if (!access.offset) position = pointer_.fetch_add(size);
  try {
    if (const std::optional<MPI_Count> bytes = accessCache(access, position)) return *bytes;
    return passOn(access.direction, false, [&](MPI_Status* status) {
      return accessFile(file_, access, position / view_.elementSize(), status);
    });
  } catch (const CacheError&) {
    if (!access.offset) pointer_ -= size;  // so that the call can be made again
    throw;
  }
}

// MPI promises less, but its collective accesses do wait for each other, and programs rely on that.
MPI_Count Handle::accessWithAll(const Access& access) {
  MPI_Count bytes = 0;
  const std::int64_t pointer = pointer_;
  together(*comm_, [&] { check(access); });
  const std::exception_ptr failure =
      errorOf([&] { together(*comm_, [&] { bytes = this->access(access); }); });
  if (!failure) return bytes;
  pointer_ = pointer;
  std::rethrow_exception(failure);
}

void Handle::beginSplit(const std::function<MPI_Count()>& access) {
  if (splitBytes_) throw CacheError(MPI_ERR_REQUEST);
  splitBytes_ = 0;
  splitFailure_ = errorOf([&] { splitBytes_ = access(); });
}

MPI_Count Handle::endSplit() {
  const std::optional<MPI_Count> bytes = std::exchange(splitBytes_, std::nullopt);
  together(*comm_, [&] {
    if (!bytes) throw CacheError(MPI_ERR_REQUEST);
    if (splitFailure_) std::rethrow_exception(splitFailure_);
  });
  return *bytes;
}

MPI_Count Handle::passOn(Direction direction, bool isCollective,
                         const std::function<int(MPI_Status*)>& call) {
  MPI_Status status{};
  MPI_Status_set_elements_x(&status, MPI_BYTE, 0);
  const auto checkedCall = [&] { checkPassedOn(call(&status)); };
  if (!isCollective && cache_->hasEnded()) {
    checkedCall();
    if (direction == Direction::Write) cache_->syncFile();
  } else {
    cache_->withWholeFile(isCollective ? *comm_ : MPI_COMM_NULL,
                          direction == Direction::Write ? Use::Changing : Use::Reading,
                          checkedCall);
  }
  MPI_Count bytes = 0;
  MPI_Get_elements_x(&status, MPI_BYTE, &bytes);
  return bytes;
}

void Handle::setView(const View& view) {
  view_ = view;
  pointer_ = 0;
}

MPI_Offset Handle::size() {
  if (const std::optional<std::uint64_t> size = cache_->size())
    return static_cast<MPI_Offset>(*size);
  MPI_Offset size = 0;
  checkPassedOn(PMPI_File_get_size(file_, &size));
  return size;
}

MPI_Offset Handle::positionAtEnd() {
  if (view_.isUnderstood())
    return (view_.positionAtEnd(size()) + view_.elementSize() - 1) / view_.elementSize();
  MPI_Offset end = 0;
  passOn(Direction::Read, false, [&](MPI_Status* /*status*/) {
    const int code = PMPI_File_seek(file_, 0, MPI_SEEK_END);
    return code != MPI_SUCCESS ? code : PMPI_File_get_position(file_, &end);
  });
  return end;
}

void Handle::seek(MPI_Offset offset, int whence) {
  if (whence != MPI_SEEK_SET && whence != MPI_SEEK_CUR && whence != MPI_SEEK_END)
    throw CacheError(MPI_ERR_ARG);
  const MPI_Offset origin = whence == MPI_SEEK_SET   ? 0
                            : whence == MPI_SEEK_CUR ? position()
                                                     : positionAtEnd();
  std::int64_t pointer = 0;
  if (__builtin_add_overflow(origin, offset, &offset) || offset < 0 ||
      __builtin_mul_overflow(offset, view_.elementSize(), &pointer))
    throw CacheError(MPI_ERR_ARG);
  pointer_ = pointer;
}

void Handle::sync() {
  const bool writes = (mode_ & MPI_MODE_RDONLY) == 0;
  cache_->sync(*comm_, writes ? settings_.versions : 0);
  // For what has been passed on since the cache ended, and for MPI's own verdict on the call.
  checkPassedOn(PMPI_File_sync(file_));
}

void Handle::close() {
  if (std::exchange(isClosed_, true)) return;
  if (madeCache_) return cache_->close();
  if ((mode_ & MPI_MODE_RDONLY) == 0) cache_->withWholeFile(*comm_, Use::Reading);
}

void Handle::abandon() {
  Ulfm::revoke(*comm_);
  cache_->abandon();
}

}  // namespace ESR::Cache
