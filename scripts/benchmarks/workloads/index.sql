-- SPDX-License-Identifier: GPL-2.0-only
CREATE TABLE t AS
  WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1500000)
  SELECT i, i * 7919 % 100003 AS k, hex(i * i) AS v FROM n;
CREATE INDEX by_k ON t(k, v);
SELECT count(*), max(v) FROM t GROUP BY k % 7;
