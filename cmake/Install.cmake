# What cmake --install puts in place. The installed tree may be moved: its files find each other.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

get_target_property(library yolo::yolo ALIASED_TARGET)
install(TARGETS ${library} EXPORT yolo INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/yolo TYPE INCLUDE)
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}")
if(YOLO_BUILD_CLI)
  install(TARGETS yolo-cli)
endif()

set(package "${CMAKE_INSTALL_LIBDIR}/cmake/yolo")
configure_file(cmake/yolo-config.cmake.in yolo-config.cmake @ONLY)
write_basic_package_version_file(yolo-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT yolo NAMESPACE yolo:: FILE yolo-targets.cmake DESTINATION "${package}")
install(FILES "${PROJECT_BINARY_DIR}/yolo-config.cmake"
  "${PROJECT_BINARY_DIR}/yolo-config-version.cmake" DESTINATION "${package}")

# A static library leaves its needs to the program, which may be linked as C.
if(NOT BUILD_SHARED_LIBS)
  set(pc_libraries -pthread -lm)
  foreach(runtime stdc++ c++)
    if(runtime IN_LIST CMAKE_CXX_IMPLICIT_LINK_LIBRARIES)
      list(APPEND pc_libraries -l${runtime})
    endif()
  endforeach()
  list(JOIN pc_libraries " " pc_libraries)
  list(JOIN YOLO_CODEC_PACKAGES " " pc_packages)
endif()
file(RELATIVE_PATH pc_headers
  "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/yolo.pc.in yolo.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/yolo.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
