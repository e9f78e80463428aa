#include "storage/PoolReader.hpp"

#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <climits>

namespace ESR {
namespace {

template <std::size_t Size>
std::string textOf(const std::array<char, Size>& field) {
  return {field.begin(), std::find(field.begin(), field.end(), '\0')};
}

}  // namespace

using namespace PoolFormat;

PoolReader::PoolReader(const std::string& path) {
  try {
    file_.emplace(path, O_RDONLY | O_NONBLOCK);
  } catch (const std::runtime_error&) {
    if (access(path.c_str(), F_OK) == 0) health_ = PoolHealth::Inaccessible;
    return;
  }
  struct stat status{};
  if (fstat(**file_, &status) != 0 || !S_ISREG(status.st_mode)) return;
  size_ = status.st_size;
  health_ = readHeader();
  if (health_ == PoolHealth::Sound) health_ = readDirectory();
}

PoolHealth PoolReader::readHeader() {
  constexpr std::size_t step = std::size_t{1} << 16U;
  std::vector<std::byte> window(std::min(size_, step + magic.size()));
  const void* found = nullptr;
  for (std::size_t start = 0; found == nullptr; start += step) {
    if (start >= std::min(size_, furthestHeader)) return PoolHealth::Unreadable;
    const std::size_t size = std::min(window.size(), size_ - start);
    if (!readAt(start, window.data(), size)) return PoolHealth::Unreadable;
    found = memmem(window.data(), size, magic.data(), magic.size());
    if (found != nullptr) base_ = start + (static_cast<const std::byte*>(found) - window.data());
  }
  size_ -= base_;
  if (!readAt(0, &header_, sizeof(header_))) return PoolHealth::Unreadable;
  // A later format may put its checksum elsewhere. A huge version is more likely damage.
  if (header_.version > version && header_.version < 256) return PoolHealth::NewerFormat;
  const bool sound = header_.version == version && header_.checksum == ownChecksum(header_);
  return sound ? PoolHealth::Sound : PoolHealth::Unreadable;
}

PoolHealth PoolReader::readDirectory() {
  PoolHealth health = PoolHealth::Sound;
  for (std::size_t place = 0; place < header_.records; ++place) {
    DirectoryEntry entry{};
    const DirectoryEntry unused{};
    if (!readAt(offsetOfEntry(place), &entry, sizeof(entry))) return PoolHealth::Damaged;
    if (std::memcmp(&entry, &unused, sizeof(entry)) == 0) continue;
    if (entry.checksum == ownChecksum(entry) && entry.shard <= INT_MAX && entry.size <= size_ &&
        entry.offset <= size_ - entry.size) {
      entries_[{textOf(entry.name), entry.version, static_cast<int>(entry.shard)}] = entry;
    } else {
      health = PoolHealth::Damaged;
    }
  }
  return health;
}

bool PoolReader::isLocked() const {
  if (!file_) return false;
  if (flock(**file_, LOCK_SH | LOCK_NB) != 0) return errno == EWOULDBLOCK;
  flock(**file_, LOCK_UN);
  return false;
}

std::string PoolReader::runName() const {
  return textOf(header_.runName);
}

std::optional<Bytes> PoolReader::read(const ShardKey& key) {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return std::nullopt;
  const DirectoryEntry& entry = found->second;
  Bytes bytes(entry.size);
  if (readAt(entry.offset, bytes.data(), bytes.size()) &&
      (entry.dataChecksum == noChecksum || checksumOf({spanOf(bytes)}) == entry.dataChecksum)) {
    return bytes;
  }
  health_ = PoolHealth::Damaged;
  return std::nullopt;
}

bool PoolReader::readAt(std::size_t offset, void* to, std::size_t size) const {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = pread(**file_, static_cast<std::byte*>(to) + done, size - done,
                                static_cast<off_t>(base_ + offset + done));
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count > 0) done += count;
  }
  return true;
}

}  // namespace ESR
