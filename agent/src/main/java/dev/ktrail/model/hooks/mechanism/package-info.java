/** Works out from pokes and readings which attachments came and went. */
@NullMarked
package dev.ktrail.model.hooks.mechanism;

import org.jspecify.annotations.NullMarked;
