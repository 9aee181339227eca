BEGIN TRANSACTION;
CREATE TABLE mullwork_calls (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            workspace TEXT NOT NULL,
            arguments TEXT NOT NULL,
            job TEXT NOT NULL
        );
INSERT INTO "mullwork_calls" VALUES('d8a75b595aa90784a407ac13','null','{}','{"strategy":"tree_search","task":{"text":"completed","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[]},"options":{"algorithm":"adaptive"},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"rubric":null},"holdout":null,"budget":{"calls":null,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[],"notes":[]}');
INSERT INTO "mullwork_calls" VALUES('5d0618f9f00f22f9de74f11a','null','{}','{"strategy":"tree_search","task":{"text":"stopped","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[]},"options":{"algorithm":"adaptive"},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"rubric":null},"holdout":null,"budget":{"calls":1,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[],"notes":[]}');
INSERT INTO "mullwork_calls" VALUES('36ac39454424d69c091e25df','null','{}','{"strategy":"tree_search","task":{"text":"interrupted","system":null,"messages":[],"files":[],"requirements":"","follow_ups":[]},"options":{"algorithm":"adaptive"},"check":{"json_schema":null,"required_fields":[],"grounded":[],"format":null,"regex":"^42$","min_length":null,"max_length":null,"python":null,"command":null,"args":[],"rubric":null},"holdout":null,"budget":{"calls":null,"tokens":null,"usd":null,"seconds":null},"top_ups":[],"model":null,"tools":null,"each":[],"notes":[]}');
CREATE TABLE mullwork_entries (
            run_id TEXT NOT NULL REFERENCES mullwork_runs ON DELETE CASCADE,
            key TEXT NOT NULL,
            place BIGINT NOT NULL,
            entry TEXT NOT NULL,
            PRIMARY KEY (run_id, key)
        );
INSERT INTO "mullwork_entries" VALUES('d8a75b595aa90784a407ac13','0.0.0.0::0',4294967296,'{"id":"0.0.0.0","kind":"branch","digest":"","repeat":0,"label":"attempt 1","state":"done","request":{},"response":null,"spend":null,"started":0.0008,"ended":0.0097}');
INSERT INTO "mullwork_entries" VALUES('d8a75b595aa90784a407ac13','0.0.0.0.0::0',4294967297,'{"id":"0.0.0.0.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0","under":null,"revises":null},"spend":null,"started":0.0008,"ended":0.0008}');
INSERT INTO "mullwork_entries" VALUES('d8a75b595aa90784a407ac13','0.0.0.0.1.0:4aca60d54eb7d0ff:0',4294967298,'{"id":"0.0.0.0.1.0","kind":"model","digest":"4aca60d54eb7d0ff","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"completed","tool_calls":[]}]},"response":{"text":"41","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":3,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":3,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0012,"ended":0.0082}');
INSERT INTO "mullwork_entries" VALUES('d8a75b595aa90784a407ac13','0.0.0.0.1.1::0',4294967300,'{"id":"0.0.0.0.1.1","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.0.0.1.1","label":"attempt 1","branch":"","answer":"41","reply":"41","error":null,"check_due":true,"check":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0093,"ended":0.0093}');
INSERT INTO "mullwork_entries" VALUES('d8a75b595aa90784a407ac13','0.0.0.0.1.2.0:bf19d5c6e2e903ca:0',4294967301,'{"id":"0.0.0.0.1.2.0","kind":"check","digest":"bf19d5c6e2e903ca","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"spend":null,"started":0.0089,"ended":0.0092}');
INSERT INTO "mullwork_entries" VALUES('d8a75b595aa90784a407ac13','0.0.0.0.2::0',4294967304,'{"id":"0.0.0.0.2","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0","summary":"does not match the regex","attempt":"0.0.0.0.1.1"},"spend":null,"started":0.0096,"ended":0.0096}');
INSERT INTO "mullwork_entries" VALUES('d8a75b595aa90784a407ac13','0.0.1::0',4294967306,'{"id":"0.0.1","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":"0.0.0","spend":null,"started":0.0098,"ended":0.0098}');
INSERT INTO "mullwork_entries" VALUES('d8a75b595aa90784a407ac13','0.0.2.0::0',4294967307,'{"id":"0.0.2.0","kind":"branch","digest":"","repeat":0,"label":"attempt 2","state":"done","request":{},"response":null,"spend":null,"started":0.0101,"ended":0.014}');
INSERT INTO "mullwork_entries" VALUES('d8a75b595aa90784a407ac13','0.0.2.0.0::0',4294967308,'{"id":"0.0.2.0.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.2.0","under":null,"revises":null},"spend":null,"started":0.0101,"ended":0.0101}');
INSERT INTO "mullwork_entries" VALUES('d8a75b595aa90784a407ac13','0.0.2.0.1.0:9d43fa03a21045cc:0',4294967309,'{"id":"0.0.2.0.1.0","kind":"model","digest":"9d43fa03a21045cc","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"completed\n\n(Try 2. Take care over the details.)","tool_calls":[]}]},"response":{"text":"42","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":12,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":12,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0104,"ended":0.0127}');
INSERT INTO "mullwork_entries" VALUES('d8a75b595aa90784a407ac13','0.0.2.0.1.1::0',4294967311,'{"id":"0.0.2.0.1.1","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.2.0.1.1","label":"attempt 2","branch":"","answer":"42","reply":"42","error":null,"check_due":true,"check":{"outcome":"passed","score":1.0,"summary":"matches the regex","feedback":"","error_type":null,"data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0137,"ended":0.0137}');
INSERT INTO "mullwork_entries" VALUES('d8a75b595aa90784a407ac13','0.0.2.0.1.2.0:11e6deb26927bcb3:0',4294967312,'{"id":"0.0.2.0.1.2.0","kind":"check","digest":"11e6deb26927bcb3","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"passed","score":1.0,"summary":"matches the regex","feedback":"","error_type":null,"data":{},"disputes":{}},"spend":null,"started":0.0133,"ended":0.0136}');
INSERT INTO "mullwork_entries" VALUES('d8a75b595aa90784a407ac13','0.0.2.0.2::0',4294967315,'{"id":"0.0.2.0.2","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.2.0","summary":"matches the regex","attempt":"0.0.2.0.1.1"},"spend":null,"started":0.014,"ended":0.014}');
INSERT INTO "mullwork_entries" VALUES('d8a75b595aa90784a407ac13','0.0.3::0',4294967317,'{"id":"0.0.3","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":"0.0.2","spend":null,"started":0.0141,"ended":0.0141}');
INSERT INTO "mullwork_entries" VALUES('d8a75b595aa90784a407ac13','0.x.0::0',4294967318,'{"id":"0.x.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.2.0.1.1","won":true},"spend":null,"started":0.0144,"ended":0.0144}');
INSERT INTO "mullwork_entries" VALUES('d8a75b595aa90784a407ac13','0.z::0',4294967319,'{"id":"0.z","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":0.0144,"spend":null,"started":0.0144,"ended":0.0144}');
INSERT INTO "mullwork_entries" VALUES('5d0618f9f00f22f9de74f11a','0.0.0.0::0',4294967296,'{"id":"0.0.0.0","kind":"branch","digest":"","repeat":0,"label":"attempt 1","state":"done","request":{},"response":null,"spend":null,"started":0.0005,"ended":0.0047}');
INSERT INTO "mullwork_entries" VALUES('5d0618f9f00f22f9de74f11a','0.0.0.0.0::0',4294967297,'{"id":"0.0.0.0.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0","under":null,"revises":null},"spend":null,"started":0.0005,"ended":0.0005}');
INSERT INTO "mullwork_entries" VALUES('5d0618f9f00f22f9de74f11a','0.0.0.0.1.0:8827b0dd4a9cec65:0',4294967298,'{"id":"0.0.0.0.1.0","kind":"model","digest":"8827b0dd4a9cec65","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"stopped","tool_calls":[]}]},"response":{"text":"41","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":2,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":2,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0008,"ended":0.0033}');
INSERT INTO "mullwork_entries" VALUES('5d0618f9f00f22f9de74f11a','0.0.0.0.1.1::0',4294967300,'{"id":"0.0.0.0.1.1","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.0.0.1.1","label":"attempt 1","branch":"","answer":"41","reply":"41","error":null,"check_due":true,"check":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0043,"ended":0.0043}');
INSERT INTO "mullwork_entries" VALUES('5d0618f9f00f22f9de74f11a','0.0.0.0.1.2.0:bf19d5c6e2e903ca:0',4294967301,'{"id":"0.0.0.0.1.2.0","kind":"check","digest":"bf19d5c6e2e903ca","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"spend":null,"started":0.0038,"ended":0.0042}');
INSERT INTO "mullwork_entries" VALUES('5d0618f9f00f22f9de74f11a','0.0.0.0.2::0',4294967304,'{"id":"0.0.0.0.2","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0","summary":"does not match the regex","attempt":"0.0.0.0.1.1"},"spend":null,"started":0.0046,"ended":0.0046}');
INSERT INTO "mullwork_entries" VALUES('5d0618f9f00f22f9de74f11a','0.0.1::0',4294967306,'{"id":"0.0.1","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":"0.0.0","spend":null,"started":0.0048,"ended":0.0048}');
INSERT INTO "mullwork_entries" VALUES('5d0618f9f00f22f9de74f11a','0.0.2.0::0',4294967307,'{"id":"0.0.2.0","kind":"branch","digest":"","repeat":0,"label":"attempt 2","state":"dropped","request":{},"response":null,"spend":null,"started":0.005,"ended":0.0055}');
INSERT INTO "mullwork_entries" VALUES('5d0618f9f00f22f9de74f11a','0.0.2.0.0::0',4294967308,'{"id":"0.0.2.0.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.2.0","under":null,"revises":null},"spend":null,"started":0.0051,"ended":0.0051}');
INSERT INTO "mullwork_entries" VALUES('5d0618f9f00f22f9de74f11a','0.0.2.0.1.w0::0',4294967309,'{"id":"0.0.2.0.1.w0","kind":"branch","digest":"","repeat":0,"label":"wrap-up","state":"done","request":{},"response":null,"spend":null,"started":0.0054,"ended":0.0054}');
INSERT INTO "mullwork_entries" VALUES('5d0618f9f00f22f9de74f11a','0.0.w0::0',4294967310,'{"id":"0.0.w0","kind":"branch","digest":"","repeat":0,"label":"wrap-up","state":"done","request":{},"response":null,"spend":null,"started":0.0056,"ended":0.0056}');
INSERT INTO "mullwork_entries" VALUES('5d0618f9f00f22f9de74f11a','0.x.0::0',4294967311,'{"id":"0.x.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0.1.1","won":true},"spend":null,"started":0.0057,"ended":0.0057}');
INSERT INTO "mullwork_entries" VALUES('5d0618f9f00f22f9de74f11a','0.z::0',4294967312,'{"id":"0.z","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":0.0057,"spend":null,"started":0.0057,"ended":0.0057}');
INSERT INTO "mullwork_entries" VALUES('36ac39454424d69c091e25df','0.0.0.0::0',4294967296,'{"id":"0.0.0.0","kind":"branch","digest":"","repeat":0,"label":"attempt 1","state":"done","request":{},"response":null,"spend":null,"started":0.001,"ended":0.0053}');
INSERT INTO "mullwork_entries" VALUES('36ac39454424d69c091e25df','0.0.0.0.0::0',4294967297,'{"id":"0.0.0.0.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0","under":null,"revises":null},"spend":null,"started":0.001,"ended":0.001}');
INSERT INTO "mullwork_entries" VALUES('36ac39454424d69c091e25df','0.0.0.0.1.0:bd9b7d993116ca59:0',4294967298,'{"id":"0.0.0.0.1.0","kind":"model","digest":"bd9b7d993116ca59","repeat":0,"label":"","state":"done","request":{"model":"fake","messages":[{"role":"user","content":"interrupted","tool_calls":[]}]},"response":{"text":"41","tool_calls":[],"reasoning":"","cut_off":false,"echo":{},"model":"fake","spend":{"input_tokens":3,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"notes":[]},"spend":{"input_tokens":3,"output_tokens":1,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":false},"started":0.0013,"ended":0.0039}');
INSERT INTO "mullwork_entries" VALUES('36ac39454424d69c091e25df','0.0.0.0.1.1::0',4294967300,'{"id":"0.0.0.0.1.1","kind":"attempt","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"id":"0.0.0.0.1.1","label":"attempt 1","branch":"","answer":"41","reply":"41","error":null,"check_due":true,"check":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"holdout_due":false,"holdout":null,"checked_by":["regex"],"rating":null,"critique":"","agreement":null,"data":{}},"spend":null,"started":0.0049,"ended":0.0049}');
INSERT INTO "mullwork_entries" VALUES('36ac39454424d69c091e25df','0.0.0.0.1.2.0:bf19d5c6e2e903ca:0',4294967301,'{"id":"0.0.0.0.1.2.0","kind":"check","digest":"bf19d5c6e2e903ca","repeat":0,"label":"regex","state":"done","request":{},"response":{"outcome":"failed","score":0.0,"summary":"does not match the regex","feedback":"The answer does not match this regular expression: ^42$","error_type":"regex","data":{},"disputes":{}},"spend":null,"started":0.0044,"ended":0.0048}');
INSERT INTO "mullwork_entries" VALUES('36ac39454424d69c091e25df','0.0.0.0.2::0',4294967304,'{"id":"0.0.0.0.2","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.0.0","summary":"does not match the regex","attempt":"0.0.0.0.1.1"},"spend":null,"started":0.0052,"ended":0.0052}');
INSERT INTO "mullwork_entries" VALUES('36ac39454424d69c091e25df','0.0.1::0',4294967306,'{"id":"0.0.1","kind":"order","digest":"","repeat":0,"label":"","state":"done","request":{},"response":"0.0.0","spend":null,"started":0.0054,"ended":0.0054}');
INSERT INTO "mullwork_entries" VALUES('36ac39454424d69c091e25df','0.0.2.0::0',4294967307,'{"id":"0.0.2.0","kind":"branch","digest":"","repeat":0,"label":"attempt 2","state":"started","request":{},"response":null,"spend":null,"started":0.0056,"ended":null}');
INSERT INTO "mullwork_entries" VALUES('36ac39454424d69c091e25df','0.0.2.0.0::0',4294967308,'{"id":"0.0.2.0.0","kind":"mark","digest":"","repeat":0,"label":"","state":"done","request":{},"response":{"target":"0.0.2.0","under":null,"revises":null},"spend":null,"started":0.0056,"ended":0.0056}');
INSERT INTO "mullwork_entries" VALUES('36ac39454424d69c091e25df','0.0.2.0.1.0:7ec9637d1760a24c:0',4294967309,'{"id":"0.0.2.0.1.0","kind":"model","digest":"7ec9637d1760a24c","repeat":0,"label":"","state":"started","request":{"model":"fake","messages":[{"role":"user","content":"interrupted\n\n(Try 2. Take care over the details.)","tool_calls":[]}]},"response":null,"spend":{"input_tokens":57,"output_tokens":8192,"cached_tokens":0,"cache_write_tokens":0,"usd":null,"estimated":true},"started":0.0059,"ended":null}');
CREATE TABLE mullwork_format (number INTEGER PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO "mullwork_format" VALUES(1,'runs and their journals');
CREATE TABLE mullwork_progress (
            run_id TEXT NOT NULL REFERENCES mullwork_runs ON DELETE CASCADE,
            place BIGINT NOT NULL,
            said INTEGER NOT NULL,
            line TEXT NOT NULL,
            PRIMARY KEY (run_id, place)
        );
INSERT INTO "mullwork_progress" VALUES('d8a75b595aa90784a407ac13',4294967296,0,'"attempt 1"');
INSERT INTO "mullwork_progress" VALUES('d8a75b595aa90784a407ac13',4294967297,0,'"attempt 1: does not match the regex"');
INSERT INTO "mullwork_progress" VALUES('d8a75b595aa90784a407ac13',4294967298,0,'"attempt 2"');
INSERT INTO "mullwork_progress" VALUES('d8a75b595aa90784a407ac13',4294967299,0,'"attempt 2: matches the regex"');
INSERT INTO "mullwork_progress" VALUES('5d0618f9f00f22f9de74f11a',4294967296,0,'"attempt 1"');
INSERT INTO "mullwork_progress" VALUES('5d0618f9f00f22f9de74f11a',4294967297,0,'"attempt 1: does not match the regex"');
INSERT INTO "mullwork_progress" VALUES('5d0618f9f00f22f9de74f11a',4294967298,0,'"attempt 2"');
INSERT INTO "mullwork_progress" VALUES('5d0618f9f00f22f9de74f11a',4294967299,0,'"wrap-up"');
INSERT INTO "mullwork_progress" VALUES('5d0618f9f00f22f9de74f11a',4294967300,0,'"wrap-up"');
INSERT INTO "mullwork_progress" VALUES('36ac39454424d69c091e25df',4294967296,0,'"attempt 1"');
INSERT INTO "mullwork_progress" VALUES('36ac39454424d69c091e25df',4294967297,0,'"attempt 1: does not match the regex"');
INSERT INTO "mullwork_progress" VALUES('36ac39454424d69c091e25df',4294967298,0,'"attempt 2"');
CREATE TABLE mullwork_results (
            run_id TEXT PRIMARY KEY REFERENCES mullwork_runs ON DELETE CASCADE,
            result TEXT NOT NULL
        );
INSERT INTO "mullwork_results" VALUES('d8a75b595aa90784a407ac13','{"run_id":"d8a75b595aa90784a407ac13","status":"completed","verdict":"verified","checked_by":["regex"],"answer":"42","truncated":false,"detail":"matches the regex on attempt 2","usage":{"calls":2,"input_tokens":15,"output_tokens":2,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false},"trace":["attempt 1: does not match the regex","attempt 2: matches the regex"],"trace_uri":"mullwork://runs/d8a75b595aa90784a407ac13/trace","notes":[],"data":{}}');
INSERT INTO "mullwork_results" VALUES('5d0618f9f00f22f9de74f11a','{"run_id":"5d0618f9f00f22f9de74f11a","status":"stopped","verdict":"rejected","checked_by":["regex"],"answer":"41","truncated":false,"detail":"the calls budget ran out; does not match the regex on attempt 1","usage":{"calls":1,"input_tokens":2,"output_tokens":1,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false},"trace":["attempt 1: does not match the regex"],"trace_uri":"mullwork://runs/5d0618f9f00f22f9de74f11a/trace","notes":[],"data":{}}');
CREATE TABLE mullwork_runs (
            id TEXT PRIMARY KEY,
            caller TEXT NOT NULL,
            fingerprint TEXT NOT NULL,
            status TEXT NOT NULL,
            owner TEXT,
            fence BIGINT NOT NULL,
            cancel INTEGER NOT NULL DEFAULT 0,
            holders INTEGER NOT NULL DEFAULT 1,
            takeovers INTEGER NOT NULL DEFAULT 0,
            edits INTEGER NOT NULL,
            most_usd DOUBLE PRECISION,
            most_tokens BIGINT,
            charged_usd DOUBLE PRECISION NOT NULL DEFAULT 0,
            charged_tokens BIGINT NOT NULL DEFAULT 0,
            created DOUBLE PRECISION NOT NULL,
            changed DOUBLE PRECISION NOT NULL,
            summary TEXT NOT NULL
        );
INSERT INTO "mullwork_runs" VALUES('d8a75b595aa90784a407ac13','','1023c1f3dbf15c247586ed0e16cc155af98d00871f2d3df731c992dd5b32b640','completed',NULL,2,0,1,0,0,NULL,NULL,0.0,17,1.79828573317752623563e+09,1.7982857331944491863e+09,'{"strategy":"tree_search","task":"completed","verdict":"verified","usage":{"calls":2,"input_tokens":15,"output_tokens":2,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false}}');
INSERT INTO "mullwork_runs" VALUES('5d0618f9f00f22f9de74f11a','','6eb13ce07b1af59a0851039da708cc418972784b00a1ffe5adaeea9b7dfb87b9','stopped',NULL,2,0,1,0,0,NULL,NULL,0.0,3,1798285733.19533,1.79828573320308947565e+09,'{"strategy":"tree_search","task":"stopped","verdict":"rejected","usage":{"calls":1,"input_tokens":2,"output_tokens":1,"usd":null,"seconds":0.01,"cached_tokens":0,"cache_write_tokens":0,"estimated":false}}');
INSERT INTO "mullwork_runs" VALUES('36ac39454424d69c091e25df','','e5dab322aca32d6397cbf7c803019f7d3bba7948ca0118c77b112156409d21ca','running','79b7a57b7539f23a38a3d1b5',1,0,1,0,0,NULL,NULL,0.0,0,1.79828573320418739316e+09,1.79828573320435738565e+09,'{"strategy":"tree_search","task":"interrupted"}');
CREATE TABLE mullwork_spending (
            caller TEXT NOT NULL,
            at DOUBLE PRECISION NOT NULL,
            usd DOUBLE PRECISION NOT NULL,
            tokens BIGINT NOT NULL
        );
INSERT INTO "mullwork_spending" VALUES('',1.79828573319420647628e+09,0.0,17);
INSERT INTO "mullwork_spending" VALUES('',1798285733.20298,0.0,3);
CREATE TABLE mullwork_workers (id TEXT PRIMARY KEY, lease_ends DOUBLE PRECISION NOT NULL);
CREATE INDEX mullwork_runs_by_caller ON mullwork_runs (caller, created);
CREATE INDEX mullwork_runs_by_status ON mullwork_runs (status, fingerprint);
CREATE INDEX mullwork_spending_by_caller ON mullwork_spending (caller, at);
COMMIT;
