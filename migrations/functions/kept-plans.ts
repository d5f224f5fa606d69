/**
 * The settings for a function that is called very often. PL/pgSQL keeps a function's query plans, behind any
 * pooler. A plan that was made while a table was small could go on scanning the whole table after it has
 * grown, so sequential scans are turned off.
 */
export const KEPT_PLANS = `language plpgsql
set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan`;
