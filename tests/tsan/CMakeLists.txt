# Every program that links the core uses this syscall() instead of the C library's.
if(LOOPSCOPE_SANITIZE MATCHES thread)
  target_sources(loopscope_core PRIVATE syscall.c)
  target_link_options(loopscope_core INTERFACE LINKER:--undefined=syscall)
endif()
