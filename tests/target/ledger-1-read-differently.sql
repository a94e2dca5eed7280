PRAGMA journal_mode = WAL;
BEGIN TRANSACTION;
CREATE TABLE airship_ledger (
	format_version INTEGER NOT NULL
);
INSERT INTO "airship_ledger" VALUES(1);
CREATE TABLE airship_outbox (
	id INTEGER NOT NULL, 
	sync_id BIGINT NOT NULL, 
	"key" TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	item TEXT NOT NULL, 
	body TEXT, 
	owner TEXT NOT NULL, 
	seq BIGINT NOT NULL, 
	due_at BIGINT NOT NULL, 
	action TEXT NOT NULL, 
	change TEXT NOT NULL, 
	state TEXT NOT NULL, 
	reason TEXT, 
	since BIGINT, 
	source TEXT, 
	reported BOOLEAN DEFAULT false NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE airship_rows (
	sync_id BIGINT NOT NULL, 
	"key" TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	item TEXT NOT NULL, 
	body TEXT, 
	owner TEXT NOT NULL, 
	seq BIGINT NOT NULL, 
	first_seq BIGINT NOT NULL, 
	due_at BIGINT NOT NULL, 
	settled BOOLEAN NOT NULL, 
	PRIMARY KEY (sync_id, "key", subject, item)
)
 WITHOUT ROWID

;
INSERT INTO "airship_rows" VALUES(5581407658340,'abcdef00-0000-4000-8000-000000000000','abcdef00-0000-4000-8000-000000000000','',NULL,'',1,1,0,1);
INSERT INTO "airship_rows" VALUES(5581407658340,'abcdef00-0000-4000-8000-000000000001','abcdef00-0000-4000-8000-000000000001','',NULL,'',2,2,0,1);
INSERT INTO "airship_rows" VALUES(5581407658340,'abcdef00-0000-4000-8000-000000000002','abcdef00-0000-4000-8000-000000000002','',NULL,'',3,3,0,1);
INSERT INTO "airship_rows" VALUES(21879956082857,'u0','u0','',NULL,'',1,1,0,1);
INSERT INTO "airship_rows" VALUES(21879956082857,'u1','u1','',NULL,'',2,2,0,1);
INSERT INTO "airship_rows" VALUES(21879956082857,'u2','u2','',NULL,'',3,3,0,1);
INSERT INTO "airship_rows" VALUES(45721263998156,'0','0','',NULL,'',1,1,0,1);
INSERT INTO "airship_rows" VALUES(45721263998156,'1','1','',NULL,'',2,2,0,1);
INSERT INTO "airship_rows" VALUES(45721263998156,'2','2','',NULL,'',3,3,0,1);
INSERT INTO "airship_rows" VALUES(61167571647678,'["u0","abcdef00-0000-4000-8000-000000000000"]','["u0","abcdef00-0000-4000-8000-000000000000"]','',NULL,'',1,1,0,1);
INSERT INTO "airship_rows" VALUES(61167571647678,'["u1","abcdef00-0000-4000-8000-000000000001"]','["u1","abcdef00-0000-4000-8000-000000000001"]','',NULL,'',2,2,0,1);
INSERT INTO "airship_rows" VALUES(61167571647678,'["u2","abcdef00-0000-4000-8000-000000000002"]','["u2","abcdef00-0000-4000-8000-000000000002"]','',NULL,'',3,3,0,1);
INSERT INTO "airship_rows" VALUES(66201218909004,'u0','u0','',NULL,'',1,1,0,1);
INSERT INTO "airship_rows" VALUES(66201218909004,'u1','u1','',NULL,'',2,2,0,1);
INSERT INTO "airship_rows" VALUES(66201218909004,'u2','u2','',NULL,'',3,3,0,1);
INSERT INTO "airship_rows" VALUES(73215706395219,'0','0','',NULL,'',1,1,0,1);
INSERT INTO "airship_rows" VALUES(73215706395219,'1','1','',NULL,'',2,2,0,1);
INSERT INTO "airship_rows" VALUES(73215706395219,'2','2','',NULL,'',3,3,0,1);
INSERT INTO "airship_rows" VALUES(80466573656704,'u0','u0','',NULL,'',1,1,0,1);
INSERT INTO "airship_rows" VALUES(80466573656704,'u1','u1','',NULL,'',2,2,0,1);
INSERT INTO "airship_rows" VALUES(80466573656704,'u2','u2','',NULL,'',3,3,0,1);
INSERT INTO "airship_rows" VALUES(98063622994514,'2026-02-03T12:05:00+00:00','2026-02-03T12:05:00+00:00','',NULL,'',1,1,0,1);
INSERT INTO "airship_rows" VALUES(98063622994514,'2026-02-03T12:05:01+00:00','2026-02-03T12:05:01+00:00','',NULL,'',2,2,0,1);
INSERT INTO "airship_rows" VALUES(98063622994514,'2026-02-03T12:05:02+00:00','2026-02-03T12:05:02+00:00','',NULL,'',3,3,0,1);
INSERT INTO "airship_rows" VALUES(138724626297486,'u0','u0','',NULL,'',1,1,0,1);
INSERT INTO "airship_rows" VALUES(138724626297486,'u1','u1','',NULL,'',2,2,0,1);
INSERT INTO "airship_rows" VALUES(138724626297486,'u2','u2','',NULL,'',3,3,0,1);
CREATE TABLE airship_syncs (
	id BIGINT NOT NULL, 
	app_key TEXT NOT NULL, 
	name TEXT NOT NULL, 
	memory TEXT NOT NULL, 
	last_run TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "airship_syncs" VALUES(5581407658340,'sandbox-app-key-000001','uuid','{"type":"templated_push","known":true,"has_begun":true,"family":"model","key":["x"],"key_since":1,"where":"","purpose":"1d81b2a223dc321b021ad4d12d747b27","recording":false,"restarted":false,"next_seq":4,"unconfirmed_since":4,"layout":{"columns":["named_user_id","x","__sdc_row","_row_count"],"dates":[],"objects":[],"key_properties":["x"],"from_singer":true,"declared":true,"decimals":[],"flags":[],"position_key":[]},"withheld_since":null,"describes_users":false,"notes":{}}','{"ended":"2027-01-02T15:23:45Z","ok":true,"read":3,"sent":0,"unchanged":0,"skipped":3,"removed":0,"rejected":0,"in_doubt":0,"unsent":0,"errors":[]}');
INSERT INTO "airship_syncs" VALUES(61167571647678,'sandbox-app-key-000001','uuid-in-compound-key','{"type":"templated_push","known":true,"has_begun":true,"family":"model","key":["named_user_id","x"],"key_since":1,"where":"","purpose":"9c46e484e8d003863ffd5e0d1db9158e","recording":false,"restarted":false,"next_seq":4,"unconfirmed_since":4,"layout":{"columns":["named_user_id","x","__sdc_row","_row_count"],"dates":[],"objects":[],"key_properties":["x","named_user_id"],"from_singer":true,"declared":true,"decimals":[],"flags":[],"position_key":[]},"withheld_since":null,"describes_users":false,"notes":{}}','{"ended":"2027-01-02T15:23:46Z","ok":true,"read":3,"sent":0,"unchanged":0,"skipped":3,"removed":0,"rejected":0,"in_doubt":0,"unsent":0,"errors":[]}');
INSERT INTO "airship_syncs" VALUES(98063622994514,'sandbox-app-key-000001','two-zones','{"type":"templated_push","known":true,"has_begun":true,"family":"model","key":["x"],"key_since":1,"where":"","purpose":"c41c8635d6dca931dc98087f78eafa3e","recording":false,"restarted":false,"next_seq":4,"unconfirmed_since":4,"layout":{"columns":["named_user_id","x","__sdc_row","_row_count"],"dates":[],"objects":[],"key_properties":["x"],"from_singer":true,"declared":true,"decimals":[],"flags":[],"position_key":[]},"withheld_since":null,"describes_users":false,"notes":{}}','{"ended":"2027-01-02T15:23:47Z","ok":true,"read":3,"sent":0,"unchanged":0,"skipped":3,"removed":0,"rejected":0,"in_doubt":0,"unsent":0,"errors":[]}');
INSERT INTO "airship_syncs" VALUES(73215706395219,'sandbox-app-key-000001','decimal-key','{"type":"templated_push","known":true,"has_begun":true,"family":"model","key":["x"],"key_since":1,"where":"","purpose":"8037a0d8b5d775910adefaf13b518bba","recording":false,"restarted":false,"next_seq":4,"unconfirmed_since":4,"layout":{"columns":["named_user_id","x","__sdc_row","_row_count"],"dates":[],"objects":[],"key_properties":["x"],"from_singer":true,"declared":true,"decimals":["x"],"flags":[],"position_key":[]},"withheld_since":null,"describes_users":false,"notes":{}}','{"ended":"2027-01-02T15:23:48Z","ok":true,"read":3,"sent":0,"unchanged":0,"skipped":3,"removed":0,"rejected":0,"in_doubt":0,"unsent":0,"errors":[]}');
INSERT INTO "airship_syncs" VALUES(45721263998156,'sandbox-app-key-000001','decimal-identifier','{"type":"templated_push","known":true,"has_begun":true,"family":"model","key":["x"],"key_since":1,"where":"","purpose":"05f6367cf7c1af5818fcc5132012f9ba","recording":false,"restarted":false,"next_seq":4,"unconfirmed_since":4,"layout":{"columns":["named_user_id","x","__sdc_row","_row_count"],"dates":[],"objects":[],"key_properties":[],"from_singer":true,"declared":true,"decimals":["x"],"flags":[],"position_key":[]},"withheld_since":null,"describes_users":false,"notes":{}}','{"ended":"2027-01-02T15:23:49Z","ok":true,"read":3,"sent":0,"unchanged":0,"skipped":3,"removed":0,"rejected":0,"in_doubt":0,"unsent":0,"errors":[]}');
INSERT INTO "airship_syncs" VALUES(66201218909004,'sandbox-app-key-000001','decimal-in-where','{"type":"templated_push","known":true,"has_begun":true,"family":"model","key":["named_user_id"],"key_since":1,"where":"65f1c67d967cedf011c99fce16804aaa","purpose":"00c1df5ca9954def9505e77e318fd1d2","recording":false,"restarted":false,"next_seq":4,"unconfirmed_since":4,"layout":{"columns":["named_user_id","x","__sdc_row","_row_count"],"dates":[],"objects":[],"key_properties":[],"from_singer":true,"declared":true,"decimals":["x"],"flags":[],"position_key":[]},"withheld_since":null,"describes_users":false,"notes":{}}','{"ended":"2027-01-02T15:23:50Z","ok":true,"read":3,"sent":0,"unchanged":0,"skipped":3,"removed":0,"rejected":0,"in_doubt":0,"unsent":0,"errors":[]}');
INSERT INTO "airship_syncs" VALUES(21879956082857,'sandbox-app-key-000001','flag-in-where','{"type":"templated_push","known":true,"has_begun":true,"family":"model","key":["named_user_id"],"key_since":1,"where":"f257757c314e927d4d4f0bc43c57e2ba","purpose":"fe871204a62d46dde0269b50ca23040c","recording":false,"restarted":false,"next_seq":4,"unconfirmed_since":4,"layout":{"columns":["named_user_id","x","__sdc_row","_row_count"],"dates":[],"objects":[],"key_properties":[],"from_singer":true,"declared":true,"decimals":[],"flags":["x"],"position_key":[]},"withheld_since":null,"describes_users":false,"notes":{}}','{"ended":"2027-01-02T15:23:52Z","ok":true,"read":3,"sent":0,"unchanged":0,"skipped":3,"removed":0,"rejected":0,"in_doubt":0,"unsent":0,"errors":[]}');
INSERT INTO "airship_syncs" VALUES(80466573656704,'sandbox-app-key-000001','placeholder','{"type":"templated_push","known":true,"has_begun":true,"family":"model","key":["named_user_id"],"key_since":1,"where":"","purpose":"9ecd73a4ec48c131a175b788a4f48579","recording":false,"restarted":false,"next_seq":4,"unconfirmed_since":4,"layout":{"columns":["named_user_id","x","__sdc_row","_row_count"],"dates":[],"objects":[],"key_properties":[],"from_singer":true,"declared":true,"decimals":[],"flags":[],"position_key":[]},"withheld_since":null,"describes_users":false,"notes":{}}','{"ended":"2027-01-02T15:23:53Z","ok":true,"read":3,"sent":0,"unchanged":0,"skipped":3,"removed":0,"rejected":0,"in_doubt":0,"unsent":0,"errors":[]}');
INSERT INTO "airship_syncs" VALUES(138724626297486,'sandbox-app-key-000001','position','{"type":"templated_push","known":true,"has_begun":true,"family":"model","key":["named_user_id"],"key_since":1,"where":"","purpose":"a9cd9243b02e41a88c868fab2678558b","recording":false,"restarted":false,"next_seq":4,"unconfirmed_since":4,"layout":{"columns":["named_user_id","x","__sdc_row","_row_count"],"dates":[],"objects":[],"key_properties":[],"from_singer":true,"declared":true,"decimals":[],"flags":[],"position_key":["__sdc_row"]},"withheld_since":null,"describes_users":false,"notes":{}}','{"ended":"2027-01-02T15:23:54Z","ok":true,"read":3,"sent":0,"unchanged":0,"skipped":3,"removed":0,"rejected":0,"in_doubt":0,"unsent":0,"errors":[]}');
CREATE INDEX airship_outbox_sync ON airship_outbox (sync_id, id);
CREATE INDEX airship_rows_due ON airship_rows (sync_id, due_at) WHERE due_at > 0;
COMMIT;
