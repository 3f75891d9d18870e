# Sets page_assets: NAME=FILE for each file that is served under /web/.
set(directory ${CMAKE_CURRENT_LIST_DIR})
file(GLOB_RECURSE page_assets CONFIGURE_DEPENDS RELATIVE ${directory}
  ${directory}/*.js ${directory}/*.css ${directory}/*.svg)
list(TRANSFORM page_assets REPLACE ".+" "web/\\0=${directory}/\\0")

# The Run view's markup is stored with its modules, and is inserted into index.html.
file(READ ${directory}/run/view.html run_view)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${directory}/run/view.html)
configure_file(${directory}/index.html index.html @ONLY)
list(APPEND page_assets web/index.html=${CMAKE_CURRENT_BINARY_DIR}/index.html)

find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js)
if(NOT CHART_JS)
  message(FATAL_ERROR "chart.min.js was not found. Install the package libjs-chart.js, or run ./dev setup.")
endif()
list(APPEND page_assets web/chart.min.js=${CHART_JS})

find_path(CODEMIRROR lib/codemirror.js PATHS /usr/share/javascript/codemirror)
if(NOT CODEMIRROR)
  message(FATAL_ERROR "CodeMirror 5 was not found. Install the package libjs-codemirror, or run ./dev setup.")
endif()
foreach(file lib/codemirror.js lib/codemirror.css mode/javascript/javascript.js addon/edit/matchbrackets.js)
  get_filename_component(name ${file} NAME)
  list(APPEND page_assets web/codemirror/${name}=${CODEMIRROR}/${file})
endforeach()

# Adds the example jobs for the editor's menu, and a JSON array of their file names.
set(directory ${PROJECT_SOURCE_DIR}/examples)
file(GLOB examples CONFIGURE_DEPENDS RELATIVE ${directory} ${directory}/*.js ${directory}/race/*.js ${directory}/*.json)
list(JOIN examples "\", \"" names)
file(CONFIGURE OUTPUT examples.json CONTENT "[\"@names@\"]\n" @ONLY)
list(TRANSFORM examples REPLACE ".+" "web/examples/\\0=${directory}/\\0")
list(APPEND page_assets ${examples} web/examples.json=${CMAKE_CURRENT_BINARY_DIR}/examples.json)
