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
INSERT INTO "airship_outbox" VALUES(12,87922161695645,'7','b7','["unknown","app"]','','',4,0,'put','added','rejected','Could not parse request body: The subscription list ''unknown'' does not exist (at scoped)',1750000000,'[{"id":7,"named_user_id":"b7","lists":"unknown"},[],{}]',1);
INSERT INTO "airship_outbox" VALUES(25,49863797266077,'7','','',NULL,'',4,0,'none','added','rejected','Column `named_user_id` is longer than 128 characters. Got ''xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx….',1750000001,'[{"id":7,"named_user_id":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"},[],{}]',1);
INSERT INTO "airship_outbox" VALUES(27,26658210692341,'10','u10','','{"audience":{"named_user":"u10"},"notification":{"ios":{"template":{"template_id":"00000000-0000-4000-8000-000000000011"}},"android":{"template":{"template_id":"00000000-0000-4000-8000-000000000011"}}},"device_types":["ios","android"],"global_attributes":{"first_name":"newsletter"}}','',5,0,'put','added','in doubt','Airship answered 500 to POST http://127.0.0.1:35005/api/push: Internal Server Error.',1750000000,'[{"id":10,"named_user_id":"u10","plan":"newsletter","template_id":"00000000-0000-4000-8000-000000000011"},[],{}]',1);
INSERT INTO "airship_outbox" VALUES(28,23636609398591,'7','','','{"audience":{"segment":"00000000-0000-4000-8000-00000000dead"},"notification":{"alert":"u7 newsletter"},"device_types":["ios","android"]}','',4,0,'put','added','rejected','Could not parse request body: Unknown or invalid segment: 00000000-0000-4000-8000-00000000dead (at audience)',1750000000,'[{"id":7,"who":"u7","plan":"newsletter","segment_id":"00000000-0000-4000-8000-00000000dead"},[],{}]',0);
INSERT INTO "airship_outbox" VALUES(29,23636609398591,'12','','','{"audience":{"segment":"00000000-0000-4000-8000-000000000001"},"notification":{"alert":"u12 newsletter"},"device_types":["ios","android"]}','',5,0,'put','added','sending',NULL,NULL,NULL,0);
INSERT INTO "airship_outbox" VALUES(30,91159550183299,'7','u7','',NULL,'',4,0,'none','added','rejected','Column `event_name` is longer than 255 characters. Got ''xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx….',1750000000,'[{"id":7,"named_user_id":"u7","event_name":"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"},[],{}]',1);
INSERT INTO "airship_outbox" VALUES(31,91159550183299,'14','u14','','{"user":{"named_user_id":"u14"},"body":{"name":"newsletter"}}','',5,0,'put','added','due',NULL,NULL,NULL,0);
INSERT INTO "airship_outbox" VALUES(32,26658210692341,'7','u7','','{"audience":{"named_user":"u7"},"notification":{"ios":{"template":{"template_id":"00000000-0000-4000-8000-00000000dead"}},"android":{"template":{"template_id":"00000000-0000-4000-8000-00000000dead"}}},"device_types":["ios","android"],"global_attributes":{"first_name":"newsletter"}}','',4,0,'put','added','due',NULL,1750000000,'[{"id":7,"named_user_id":"u7","plan":"newsletter","template_id":"00000000-0000-4000-8000-00000000dead"},[],{}]',0);
INSERT INTO "airship_outbox" VALUES(33,26658210692341,'14','u14','','{"audience":{"named_user":"u14"},"notification":{"ios":{"template":{"template_id":"00000000-0000-4000-8000-000000000011"}},"android":{"template":{"template_id":"00000000-0000-4000-8000-000000000011"}}},"device_types":["ios","android"],"global_attributes":{"first_name":"newsletter"}}','',6,0,'put','added','due',NULL,NULL,NULL,0);
INSERT INTO "airship_outbox" VALUES(34,99707234520631,'14','u14','','{"triggering_id":"welcome","entrance_id":"newsletter"}','',5,0,'put','added','due',NULL,NULL,NULL,0);
INSERT INTO "airship_outbox" VALUES(35,84892425977081,'14','u14','','{"attributes":{"plan":"newsletter"}}','',8,0,'put','added','due',NULL,NULL,NULL,0);
INSERT INTO "airship_outbox" VALUES(36,84892425977081,'7','u7','',NULL,'',7,0,'none','changed','rejected','Column `plan` holds an object or array where a single value is needed. Got {}.',1750000000,'[{"id":7,"named_user_id":"u7","plan":{}},[],{}]',1);
INSERT INTO "airship_outbox" VALUES(37,84892425977081,'4','u4','',NULL,'',3,0,'remove','removed','due',NULL,NULL,NULL,0);
INSERT INTO "airship_outbox" VALUES(38,129970737667653,'14','u7','["named_users","crm","newsletter"]','named_user_id','',8,0,'put','added','due',NULL,NULL,NULL,0);
INSERT INTO "airship_outbox" VALUES(39,129970737667653,'7','b7','["named_users","unknown","newsletter"]','named_user_id','',7,0,'put','changed','due',NULL,1750000000,NULL,0);
INSERT INTO "airship_outbox" VALUES(40,129970737667653,'4','u2','["named_users","crm","newsletter"]','named_user_id','',3,0,'remove','removed','due',NULL,NULL,NULL,0);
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
INSERT INTO "airship_rows" VALUES(23636609398591,'0','0','',NULL,'',1,1,0,1);
INSERT INTO "airship_rows" VALUES(23636609398591,'12','12','',NULL,'',5,5,0,1);
INSERT INTO "airship_rows" VALUES(23636609398591,'2','2','',NULL,'',2,2,0,1);
INSERT INTO "airship_rows" VALUES(23636609398591,'4','4','',NULL,'',3,3,0,1);
INSERT INTO "airship_rows" VALUES(23636609398591,'7','7','',NULL,'',4,4,0,1);
INSERT INTO "airship_rows" VALUES(26658210692341,'0','0','',NULL,'',1,1,0,1);
INSERT INTO "airship_rows" VALUES(26658210692341,'10','10','',NULL,'',5,5,0,1);
INSERT INTO "airship_rows" VALUES(26658210692341,'14','14','',NULL,'',6,6,0,1);
INSERT INTO "airship_rows" VALUES(26658210692341,'2','2','',NULL,'',2,2,0,1);
INSERT INTO "airship_rows" VALUES(26658210692341,'4','4','',NULL,'',3,3,0,1);
INSERT INTO "airship_rows" VALUES(26658210692341,'7','7','',NULL,'',4,4,0,1);
INSERT INTO "airship_rows" VALUES(49863797266077,'0','u0','','named_user,u0
','',1,1,0,1);
INSERT INTO "airship_rows" VALUES(49863797266077,'2','u2','','named_user,u2
','',2,2,0,1);
INSERT INTO "airship_rows" VALUES(49863797266077,'4','u4','','named_user,u4
','',3,3,0,1);
INSERT INTO "airship_rows" VALUES(84892425977081,'0','u0','','{"attributes":{"plan":"newsletter"}}','',1,1,0,1);
INSERT INTO "airship_rows" VALUES(84892425977081,'14','u14','','{"attributes":{"plan":"newsletter"}}','',8,8,0,1);
INSERT INTO "airship_rows" VALUES(84892425977081,'2','u2','','{"attributes":{"plan":"newsletter"}}','',2,2,0,1);
INSERT INTO "airship_rows" VALUES(84892425977081,'7','u7','',NULL,'',7,4,0,1);
INSERT INTO "airship_rows" VALUES(87922161695645,'0','u0','["newsletter","app"]','','',1,1,0,1);
INSERT INTO "airship_rows" VALUES(87922161695645,'2','u1','["newsletter","app"]','','',2,2,0,1);
INSERT INTO "airship_rows" VALUES(87922161695645,'4','u2','["newsletter","app"]','','',3,3,0,1);
INSERT INTO "airship_rows" VALUES(87922161695645,'7','b7','["unknown","app"]','','',4,4,0,1);
INSERT INTO "airship_rows" VALUES(91159550183299,'0','0','',NULL,'',1,1,1750604800,1);
INSERT INTO "airship_rows" VALUES(91159550183299,'14','14','',NULL,'',5,5,1750604800,1);
INSERT INTO "airship_rows" VALUES(91159550183299,'2','2','',NULL,'',2,2,1750604800,1);
INSERT INTO "airship_rows" VALUES(91159550183299,'4','4','',NULL,'',3,3,1750604800,1);
INSERT INTO "airship_rows" VALUES(91159550183299,'7','7','',NULL,'',4,4,1750604800,1);
INSERT INTO "airship_rows" VALUES(99707234520631,'0','0','',NULL,'',1,1,0,1);
INSERT INTO "airship_rows" VALUES(99707234520631,'14','14','',NULL,'',5,5,0,1);
INSERT INTO "airship_rows" VALUES(99707234520631,'2','2','',NULL,'',2,2,0,1);
INSERT INTO "airship_rows" VALUES(99707234520631,'4','4','',NULL,'',3,3,0,1);
INSERT INTO "airship_rows" VALUES(99707234520631,'7','7','',NULL,'',4,4,0,1);
INSERT INTO "airship_rows" VALUES(129970737667653,'0','u0','["named_users","crm","newsletter"]','named_user_id','',1,1,0,1);
INSERT INTO "airship_rows" VALUES(129970737667653,'14','u7','["named_users","crm","newsletter"]','named_user_id','',8,8,0,1);
INSERT INTO "airship_rows" VALUES(129970737667653,'2','u1','["named_users","crm","newsletter"]','named_user_id','',2,2,0,1);
INSERT INTO "airship_rows" VALUES(129970737667653,'7','b7','["named_users","unknown","newsletter"]','named_user_id','',4,4,0,1);
CREATE TABLE airship_syncs (
	id BIGINT NOT NULL, 
	app_key TEXT NOT NULL, 
	name TEXT NOT NULL, 
	memory TEXT NOT NULL, 
	last_run TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "airship_syncs" VALUES(84892425977081,'sandbox-app-key-000001','profiles','{"type":"named_users","known":true,"has_begun":true,"family":"model","key":["id"],"key_since":1,"where":"","purpose":"4537ac7d3ecbb8312c8b5e63dd81254f","recording":false,"restarted":false,"next_seq":9,"unconfirmed_since":5,"layout":{"columns":["id","_row_count","named_user_id","plan"],"dates":[],"objects":[],"key_properties":[],"from_singer":false,"declared":false},"withheld_since":null,"describes_users":true,"notes":{"attribute_keys":{"plan":"plan"},"tag_groups":{}}}','{"ended":"2025-06-15T15:06:40Z","ok":false,"read":4,"sent":0,"unchanged":2,"skipped":0,"removed":0,"rejected":1,"in_doubt":0,"unsent":2,"errors":["Airship answered 429 to POST http://127.0.0.1:35005/api/named_users/u4: Too Many Requests."]}');
INSERT INTO "airship_syncs" VALUES(129970737667653,'sandbox-app-key-000001','tags','{"type":"tags","known":true,"has_begun":true,"family":"model","key":["id"],"key_since":1,"where":"","purpose":"4537ac7d3ecbb8312c8b5e63dd81254f","recording":false,"restarted":false,"next_seq":9,"unconfirmed_since":5,"layout":{"columns":["id","_row_count","named_user_id","group","tags"],"dates":[],"objects":[],"key_properties":[],"from_singer":false,"declared":false},"withheld_since":null,"describes_users":true,"notes":{}}','{"ended":"2025-06-15T15:06:40Z","ok":false,"read":4,"sent":0,"unchanged":2,"skipped":0,"removed":0,"rejected":0,"in_doubt":0,"unsent":3,"errors":["Airship answered 429 to POST http://127.0.0.1:35005/api/named_users/tags: Too Many Requests."]}');
INSERT INTO "airship_syncs" VALUES(87922161695645,'sandbox-app-key-000001','subscriptions','{"type":"subscription_lists","known":true,"has_begun":true,"family":"model","key":["id"],"key_since":1,"where":"","purpose":"9c7b5d4a87d3301ab85101edfdfd8425","recording":false,"restarted":false,"next_seq":5,"unconfirmed_since":5,"layout":{"columns":["id","_row_count","named_user_id","lists"],"dates":[],"objects":[],"key_properties":[],"from_singer":false,"declared":false},"withheld_since":null,"describes_users":true,"notes":{}}','{"ended":"2025-06-15T15:06:40Z","ok":true,"read":4,"sent":3,"unchanged":0,"skipped":0,"removed":0,"rejected":1,"in_doubt":0,"unsent":0,"errors":[]}');
INSERT INTO "airship_syncs" VALUES(91159550183299,'sandbox-app-key-000001','events','{"type":"custom_events","known":true,"has_begun":true,"family":"stream","key":["id"],"key_since":1,"where":"","purpose":"4537ac7d3ecbb8312c8b5e63dd81254f","recording":false,"restarted":false,"next_seq":6,"unconfirmed_since":5,"layout":{"columns":["id","_row_count","named_user_id","event_name"],"dates":[],"objects":[],"key_properties":[],"from_singer":false,"declared":false},"withheld_since":null,"describes_users":false,"notes":{}}','{"ended":"2025-06-15T15:06:40Z","ok":false,"read":1,"sent":0,"unchanged":0,"skipped":0,"removed":0,"rejected":1,"in_doubt":0,"unsent":1,"errors":["Airship answered 429 to POST http://127.0.0.1:35005/api/custom-events: Too Many Requests."]}');
INSERT INTO "airship_syncs" VALUES(26658210692341,'sandbox-app-key-000001','pushes','{"type":"templated_push","known":true,"has_begun":true,"family":"model","key":["id"],"key_since":1,"where":"","purpose":"2a68cf6398a04395e4063d939a4d3388","recording":false,"restarted":false,"next_seq":7,"unconfirmed_since":5,"layout":{"columns":["id","_row_count","named_user_id","plan","template_id"],"dates":[],"objects":[],"key_properties":[],"from_singer":false,"declared":false},"withheld_since":null,"describes_users":false,"notes":{}}','{"ended":"2025-06-15T15:06:40Z","ok":false,"read":1,"sent":0,"unchanged":0,"skipped":0,"removed":0,"rejected":0,"in_doubt":0,"unsent":2,"errors":["Airship answered 429 to POST http://127.0.0.1:35005/api/push: Too Many Requests."]}');
INSERT INTO "airship_syncs" VALUES(23636609398591,'sandbox-app-key-000001','broadcasts','{"type":"push","known":true,"has_begun":true,"family":"model","key":["id"],"key_since":1,"where":"","purpose":"410d9c0535cdca6cede86b5a01d12b57","recording":false,"restarted":false,"next_seq":6,"unconfirmed_since":5,"layout":{"columns":["id","_row_count","who","plan","segment_id"],"dates":[],"objects":[],"key_properties":[],"from_singer":false,"declared":false},"withheld_since":null,"describes_users":false,"notes":{}}','{"ended":"2025-06-15T15:06:40Z","ok":true,"read":4,"sent":3,"unchanged":0,"skipped":0,"removed":0,"rejected":1,"in_doubt":0,"unsent":0,"errors":[]}');
INSERT INTO "airship_syncs" VALUES(99707234520631,'sandbox-app-key-000001','sequences','{"type":"sequence","known":true,"has_begun":true,"family":"model","key":["id"],"key_since":1,"where":"","purpose":"2895498f200bb19222925c1660018983","recording":false,"restarted":false,"next_seq":6,"unconfirmed_since":5,"layout":{"columns":["id","_row_count","named_user_id","entrance_id"],"dates":[],"objects":[],"key_properties":[],"from_singer":false,"declared":false},"withheld_since":null,"describes_users":false,"notes":{}}','{"ended":"2025-06-15T15:06:40Z","ok":false,"read":1,"sent":0,"unchanged":0,"skipped":0,"removed":0,"rejected":0,"in_doubt":0,"unsent":1,"errors":["Airship answered 429 to POST http://127.0.0.1:35005/api/journeys/trigger: Too Many Requests."]}');
INSERT INTO "airship_syncs" VALUES(49863797266077,'sandbox-app-key-000001','members','{"type":"static_list","known":true,"has_begun":true,"family":"model","key":["id"],"key_since":1,"where":"","purpose":"4537ac7d3ecbb8312c8b5e63dd81254f","recording":false,"restarted":false,"next_seq":5,"unconfirmed_since":5,"layout":{"columns":["id","_row_count","named_user_id"],"dates":[],"objects":[],"key_properties":[],"from_singer":false,"declared":false},"withheld_since":null,"describes_users":false,"notes":{"creating":"rows","created":"rows"}}','{"ended":"2025-06-15T15:06:41Z","ok":true,"read":4,"sent":3,"unchanged":0,"skipped":0,"removed":0,"rejected":1,"in_doubt":0,"unsent":0,"errors":[]}');
CREATE INDEX airship_outbox_sync ON airship_outbox (sync_id, id);
CREATE INDEX airship_rows_due ON airship_rows (sync_id, due_at) WHERE due_at > 0;
COMMIT;
