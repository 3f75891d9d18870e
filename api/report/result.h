/* Writes a job's result in each format. Call these functions on the job's loop, or after the job
 * has ended. */
#pragma once

#include "api/job/result.h"

/* `now_ns` is used only while the job is running. */
void write_result_json(struct buffer *out, const struct result *result, uint64_t now_ns);
void write_result_brief(struct buffer *out, const struct result *result, uint64_t now_ns);
void write_result_text(struct buffer *out, const struct result *result, uint64_t now_ns);
void write_result_chrome(struct buffer *out, const struct result *result, uint64_t now_ns);

/* These two functions require `result->exploration`. */
void write_exploration_json(struct buffer *out, const struct result *result, uint64_t now_ns);
void write_exploration_text(struct buffer *out, const struct result *result, uint64_t now_ns);

/* Begins a JSON object with the `id`, `name`, `status` and `duration_us` members. The caller closes
 * it. */
void write_result_header(struct buffer *out, const struct result *result, enum job_status status,
                         uint64_t now_ns);

/* Appends each frame of `stack` as a line of text, preceded by a line feed and `indent` spaces.
 * `stack` may be NULL. */
void append_stack(struct buffer *out, const char *stack, size_t indent);

/* Writes the members of write_result_header as a complete object. Any thread may call it at any
 * time. */
void write_summary(struct buffer *out, const struct result *result, enum job_status status,
                   uint64_t now_ns);

/* These two functions require result_has_time_breakdown. The first writes the `time_us` member, and
 * the second describes the time breakdown as text. */
void write_time_breakdown(struct buffer *out, const struct result *result);
void append_time_summary(struct buffer *out, const struct result *result);

/* Writes the `unsupported` member, unless `list` is empty. */
void write_unsupported(struct buffer *out, const struct unsupported_call *list);

/* Appends two lines of text for each call in `list`. The first line starts with `prefix`. */
void append_unsupported(struct buffer *out, const struct unsupported_call *list,
                        const char *prefix);

/* Writes the `job`, `name` and `step` members. */
void write_attribution(struct buffer *out, struct attribution attribution);

/* Writes the `stack` member, with one string for each frame, unless `stack` is NULL or empty. */
void write_stack(struct buffer *out, const char *stack);

/* Writes the members of `entry`, as they appear in the JSON result. */
void write_trace_entry(struct buffer *out, const struct result *result,
                       const struct trace_entry *entry);

/* Writes the `output` member from `quoted_lines`, which are JSON strings, each followed by a
 * comma. */
void write_output_lines(struct buffer *out, struct text quoted_lines);
