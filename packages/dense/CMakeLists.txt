esr_add_package(dense SOURCES Panel.cpp Panels.cpp PersistentProduct.cpp DEPENDS ESR::storage)
target_link_libraries(esr_dense PRIVATE ${BLAS_LIBRARIES})
