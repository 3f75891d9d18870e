# embed_assets(OUTPUT NAME=FILE...) writes the table that api/assets.h declares.
function(embed_assets output)
  set(index 0)
  foreach(asset IN LISTS ARGN)
    string(REGEX MATCH "^([^=]+)=(.+)$" matched "${asset}")
    string(APPEND contents "EMBED(asset_${index}, \"${CMAKE_MATCH_2}\");\n")
    string(APPEND rows "    {\"${CMAKE_MATCH_1}\", asset_${index}, asset_${index}_end},\n")
    list(APPEND files "${CMAKE_MATCH_2}")
    math(EXPR index "${index} + 1")
  endforeach()
  configure_file(${PROJECT_SOURCE_DIR}/cmake/assets.c.in ${output} @ONLY)
  # Link-time optimisation would move the assembler's labels away from their users.
  set_source_files_properties(${output} PROPERTIES OBJECT_DEPENDS "${files}" COMPILE_OPTIONS -fno-lto)
endfunction()
