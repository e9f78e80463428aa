// MPI's functions that read and write a file. An access is complete when its call returns, be that
// blocking or not.
#include "OpenFiles.hpp"

namespace {

using namespace ESR::Cache;

void fill(MPI_Status* status, MPI_Count bytes) {
  if (status == MPI_STATUS_IGNORE) return;
  MPI_Status_set_elements_x(status, MPI_BYTE, bytes);
  MPI_Status_set_cancelled(status, 0);
}

MPI_Request completedRequest(MPI_Count bytes) {
  const auto query = [](void* state, MPI_Status* status) {
    fill(status, *static_cast<MPI_Count*>(state));
    status->MPI_SOURCE = status->MPI_TAG = MPI_UNDEFINED;
    return status->MPI_ERROR = MPI_SUCCESS;
  };
  const auto release = [](void* state) {
    delete static_cast<MPI_Count*>(state);
    return MPI_SUCCESS;
  };
  const auto cancel = [](void* /*state*/, int /*isComplete*/) { return MPI_SUCCESS; };
  MPI_Request request = MPI_REQUEST_NULL;
  ESR::checkMpi(MPI_Grequest_start(query, release, cancel, new MPI_Count(bytes), &request));
  ESR::checkMpi(MPI_Grequest_complete(request));
  return request;
}

// In these, `work` takes the Handle and returns the bytes that it has moved.
template <class Plain, class Work>
int finish(MPI_File file, MPI_Status* status, const Plain& plain, const Work& work) {
  return OpenFiles::dispatch(file, plain, [&](Handle& handle) { fill(status, work(handle)); });
}

template <class Plain, class Work>
int finish(MPI_File file, MPI_Request* request, const Plain& plain, const Work& work) {
  return OpenFiles::dispatch(file, plain, [&](Handle& handle) {
    if (request == nullptr) throw CacheError(MPI_ERR_REQUEST);
    *request = MPI_REQUEST_NULL;
    *request = completedRequest(work(handle));
  });
}

template <class Plain, class Work>
int begin(MPI_File file, const Plain& plain, const Work& work) {
  return OpenFiles::dispatch(
      file, plain, [&](Handle& handle) { handle.beginSplit([&] { return work(handle); }); });
}

auto alone(const Access& access) {
  return [access](Handle& handle) { return handle.access(access); };
}

auto withAll(const Access& access) {
  return [access](Handle& handle) { return handle.accessWithAll(access); };
}

// MPI has the shared pointer, so it makes these accesses.
template <class Call, class Buffer, class Count>
auto shared(Direction direction, bool isCollective, Call call, MPI_File file, Buffer* buffer,
            Count count, MPI_Datatype type) {
  return [=](Handle& handle) {
    return handle.passOn(direction, isCollective, [&](MPI_Status* status) {
      return call(file, buffer, count, type, status);
    });
  };
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parts of names.

#define ESR_AT(NAME, DIRECTION, BUFFER, COUNT, RESULT, HOW)                                        \
  int MPI_File_##NAME(MPI_File file, MPI_Offset offset, BUFFER* buffer, COUNT count,               \
                      MPI_Datatype type, RESULT* result) {                                         \
    return finish(                                                                                 \
        file, result, [&] { return PMPI_File_##NAME(file, offset, buffer, count, type, result); }, \
        HOW({DIRECTION, offset, buffer, count, type}));                                            \
  }

#define ESR_AT_POINTER(NAME, BUFFER, COUNT, RESULT, WORK)                                         \
  int MPI_File_##NAME(MPI_File file, BUFFER* buffer, COUNT count, MPI_Datatype type,              \
                      RESULT* result) {                                                           \
    return finish(                                                                                \
        file, result, [&] { return PMPI_File_##NAME(file, buffer, count, type, result); }, WORK); \
  }

#define ESR_BEGIN_AT(NAME, DIRECTION, BUFFER, COUNT)                                 \
  int MPI_File_##NAME(MPI_File file, MPI_Offset offset, BUFFER* buffer, COUNT count, \
                      MPI_Datatype type) {                                           \
    return begin(                                                                    \
        file, [&] { return PMPI_File_##NAME(file, offset, buffer, count, type); },   \
        alone({DIRECTION, offset, buffer, count, type}));                            \
  }

#define ESR_BEGIN(NAME, BUFFER, COUNT, WORK)                                               \
  int MPI_File_##NAME(MPI_File file, BUFFER* buffer, COUNT count, MPI_Datatype type) {     \
    return begin(file, [&] { return PMPI_File_##NAME(file, buffer, count, type); }, WORK); \
  }

#define ESR_END(NAME, BUFFER)                                                 \
  int MPI_File_##NAME(MPI_File file, BUFFER* buffer, MPI_Status* status) {    \
    return finish(                                                            \
        file, status, [&] { return PMPI_File_##NAME(file, buffer, status); }, \
        [](Handle& handle) { return handle.endSplit(); });                    \
  }

#define ESR_OWN(HOW, DIRECTION) HOW({DIRECTION, std::nullopt, buffer, count, type})
#define ESR_SHARED(NAME, DIRECTION, IS_COLLECTIVE) \
  shared(DIRECTION, IS_COLLECTIVE, PMPI_File_##NAME, file, buffer, count, type)

// All the functions of one VERB, read or write, that take a count. C is the suffix for its type.
#define ESR_ACCESSES(VERB, D, BUFFER, COUNT, C)                                   \
  ESR_AT(VERB##_at##C, D, BUFFER, COUNT, MPI_Status, alone)                       \
  ESR_AT(VERB##_at_all##C, D, BUFFER, COUNT, MPI_Status, withAll)                 \
  ESR_AT(i##VERB##_at##C, D, BUFFER, COUNT, MPI_Request, alone)                   \
  ESR_AT(i##VERB##_at_all##C, D, BUFFER, COUNT, MPI_Request, alone)               \
  ESR_AT_POINTER(VERB##C, BUFFER, COUNT, MPI_Status, ESR_OWN(alone, D))           \
  ESR_AT_POINTER(VERB##_all##C, BUFFER, COUNT, MPI_Status, ESR_OWN(withAll, D))   \
  ESR_AT_POINTER(i##VERB##C, BUFFER, COUNT, MPI_Request, ESR_OWN(alone, D))       \
  ESR_AT_POINTER(i##VERB##_all##C, BUFFER, COUNT, MPI_Request, ESR_OWN(alone, D)) \
  ESR_AT_POINTER(VERB##_shared##C, BUFFER, COUNT, MPI_Status,                     \
                 ESR_SHARED(VERB##_shared##C, D, false))                          \
  ESR_AT_POINTER(i##VERB##_shared##C, BUFFER, COUNT, MPI_Request,                 \
                 ESR_SHARED(VERB##_shared##C, D, false))                          \
  ESR_AT_POINTER(VERB##_ordered##C, BUFFER, COUNT, MPI_Status,                    \
                 ESR_SHARED(VERB##_ordered##C, D, true))                          \
  ESR_BEGIN_AT(VERB##_at_all_begin##C, D, BUFFER, COUNT)                          \
  ESR_BEGIN(VERB##_all_begin##C, BUFFER, COUNT, ESR_OWN(alone, D))                \
  ESR_BEGIN(VERB##_ordered_begin##C, BUFFER, COUNT, ESR_SHARED(VERB##_ordered##C, D, true))

// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

ESR_ACCESSES(read, Direction::Read, void, int, )
ESR_ACCESSES(write, Direction::Write, const void, int, )
#ifdef ESR_HAVE_LARGE_COUNTS
ESR_ACCESSES(read, Direction::Read, void, MPI_Count, _c)
ESR_ACCESSES(write, Direction::Write, const void, MPI_Count, _c)
#endif

ESR_END(read_at_all_end, void)
ESR_END(read_all_end, void)
ESR_END(read_ordered_end, void)
ESR_END(write_at_all_end, const void)
ESR_END(write_all_end, const void)
ESR_END(write_ordered_end, const void)

}  // extern "C"
